package dev.writ.v1;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * AuditService is for auditors. The log is a Merkle tree (RFC 6962) with signed checkpoints. Keep a
 * checkpoint somewhere else: only against one can you show that nothing was removed or rewritten.
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class AuditServiceGrpc {

  private AuditServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "writ.v1.AuditService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.ExportRequest,
      dev.writ.v1.ExportResponse> getExportMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Export",
      requestType = dev.writ.v1.ExportRequest.class,
      responseType = dev.writ.v1.ExportResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
  public static io.grpc.MethodDescriptor<dev.writ.v1.ExportRequest,
      dev.writ.v1.ExportResponse> getExportMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.ExportRequest, dev.writ.v1.ExportResponse> getExportMethod;
    if ((getExportMethod = AuditServiceGrpc.getExportMethod) == null) {
      synchronized (AuditServiceGrpc.class) {
        if ((getExportMethod = AuditServiceGrpc.getExportMethod) == null) {
          AuditServiceGrpc.getExportMethod = getExportMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.ExportRequest, dev.writ.v1.ExportResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Export"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ExportRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ExportResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AuditServiceMethodDescriptorSupplier("Export"))
              .build();
        }
      }
    }
    return getExportMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.GetCheckpointRequest,
      dev.writ.v1.GetCheckpointResponse> getGetCheckpointMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "GetCheckpoint",
      requestType = dev.writ.v1.GetCheckpointRequest.class,
      responseType = dev.writ.v1.GetCheckpointResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.GetCheckpointRequest,
      dev.writ.v1.GetCheckpointResponse> getGetCheckpointMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.GetCheckpointRequest, dev.writ.v1.GetCheckpointResponse> getGetCheckpointMethod;
    if ((getGetCheckpointMethod = AuditServiceGrpc.getGetCheckpointMethod) == null) {
      synchronized (AuditServiceGrpc.class) {
        if ((getGetCheckpointMethod = AuditServiceGrpc.getGetCheckpointMethod) == null) {
          AuditServiceGrpc.getGetCheckpointMethod = getGetCheckpointMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.GetCheckpointRequest, dev.writ.v1.GetCheckpointResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "GetCheckpoint"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetCheckpointRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetCheckpointResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AuditServiceMethodDescriptorSupplier("GetCheckpoint"))
              .build();
        }
      }
    }
    return getGetCheckpointMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.GetProofRequest,
      dev.writ.v1.GetProofResponse> getGetProofMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "GetProof",
      requestType = dev.writ.v1.GetProofRequest.class,
      responseType = dev.writ.v1.GetProofResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.GetProofRequest,
      dev.writ.v1.GetProofResponse> getGetProofMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.GetProofRequest, dev.writ.v1.GetProofResponse> getGetProofMethod;
    if ((getGetProofMethod = AuditServiceGrpc.getGetProofMethod) == null) {
      synchronized (AuditServiceGrpc.class) {
        if ((getGetProofMethod = AuditServiceGrpc.getGetProofMethod) == null) {
          AuditServiceGrpc.getGetProofMethod = getGetProofMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.GetProofRequest, dev.writ.v1.GetProofResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "GetProof"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetProofRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetProofResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AuditServiceMethodDescriptorSupplier("GetProof"))
              .build();
        }
      }
    }
    return getGetProofMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.SearchRequest,
      dev.writ.v1.SearchResponse> getSearchMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Search",
      requestType = dev.writ.v1.SearchRequest.class,
      responseType = dev.writ.v1.SearchResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.SearchRequest,
      dev.writ.v1.SearchResponse> getSearchMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.SearchRequest, dev.writ.v1.SearchResponse> getSearchMethod;
    if ((getSearchMethod = AuditServiceGrpc.getSearchMethod) == null) {
      synchronized (AuditServiceGrpc.class) {
        if ((getSearchMethod = AuditServiceGrpc.getSearchMethod) == null) {
          AuditServiceGrpc.getSearchMethod = getSearchMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.SearchRequest, dev.writ.v1.SearchResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Search"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.SearchRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.SearchResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AuditServiceMethodDescriptorSupplier("Search"))
              .build();
        }
      }
    }
    return getSearchMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.ListRuleChangesRequest,
      dev.writ.v1.ListRuleChangesResponse> getListRuleChangesMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "ListRuleChanges",
      requestType = dev.writ.v1.ListRuleChangesRequest.class,
      responseType = dev.writ.v1.ListRuleChangesResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.ListRuleChangesRequest,
      dev.writ.v1.ListRuleChangesResponse> getListRuleChangesMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.ListRuleChangesRequest, dev.writ.v1.ListRuleChangesResponse> getListRuleChangesMethod;
    if ((getListRuleChangesMethod = AuditServiceGrpc.getListRuleChangesMethod) == null) {
      synchronized (AuditServiceGrpc.class) {
        if ((getListRuleChangesMethod = AuditServiceGrpc.getListRuleChangesMethod) == null) {
          AuditServiceGrpc.getListRuleChangesMethod = getListRuleChangesMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.ListRuleChangesRequest, dev.writ.v1.ListRuleChangesResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "ListRuleChanges"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ListRuleChangesRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ListRuleChangesResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AuditServiceMethodDescriptorSupplier("ListRuleChanges"))
              .build();
        }
      }
    }
    return getListRuleChangesMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.GetServerStatusRequest,
      dev.writ.v1.GetServerStatusResponse> getGetServerStatusMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "GetServerStatus",
      requestType = dev.writ.v1.GetServerStatusRequest.class,
      responseType = dev.writ.v1.GetServerStatusResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.GetServerStatusRequest,
      dev.writ.v1.GetServerStatusResponse> getGetServerStatusMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.GetServerStatusRequest, dev.writ.v1.GetServerStatusResponse> getGetServerStatusMethod;
    if ((getGetServerStatusMethod = AuditServiceGrpc.getGetServerStatusMethod) == null) {
      synchronized (AuditServiceGrpc.class) {
        if ((getGetServerStatusMethod = AuditServiceGrpc.getGetServerStatusMethod) == null) {
          AuditServiceGrpc.getGetServerStatusMethod = getGetServerStatusMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.GetServerStatusRequest, dev.writ.v1.GetServerStatusResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "GetServerStatus"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetServerStatusRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetServerStatusResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AuditServiceMethodDescriptorSupplier("GetServerStatus"))
              .build();
        }
      }
    }
    return getGetServerStatusMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.ListTotalsRequest,
      dev.writ.v1.ListTotalsResponse> getListTotalsMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "ListTotals",
      requestType = dev.writ.v1.ListTotalsRequest.class,
      responseType = dev.writ.v1.ListTotalsResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.ListTotalsRequest,
      dev.writ.v1.ListTotalsResponse> getListTotalsMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.ListTotalsRequest, dev.writ.v1.ListTotalsResponse> getListTotalsMethod;
    if ((getListTotalsMethod = AuditServiceGrpc.getListTotalsMethod) == null) {
      synchronized (AuditServiceGrpc.class) {
        if ((getListTotalsMethod = AuditServiceGrpc.getListTotalsMethod) == null) {
          AuditServiceGrpc.getListTotalsMethod = getListTotalsMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.ListTotalsRequest, dev.writ.v1.ListTotalsResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "ListTotals"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ListTotalsRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ListTotalsResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AuditServiceMethodDescriptorSupplier("ListTotals"))
              .build();
        }
      }
    }
    return getListTotalsMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.GetActivityRequest,
      dev.writ.v1.GetActivityResponse> getGetActivityMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "GetActivity",
      requestType = dev.writ.v1.GetActivityRequest.class,
      responseType = dev.writ.v1.GetActivityResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.GetActivityRequest,
      dev.writ.v1.GetActivityResponse> getGetActivityMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.GetActivityRequest, dev.writ.v1.GetActivityResponse> getGetActivityMethod;
    if ((getGetActivityMethod = AuditServiceGrpc.getGetActivityMethod) == null) {
      synchronized (AuditServiceGrpc.class) {
        if ((getGetActivityMethod = AuditServiceGrpc.getGetActivityMethod) == null) {
          AuditServiceGrpc.getGetActivityMethod = getGetActivityMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.GetActivityRequest, dev.writ.v1.GetActivityResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "GetActivity"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetActivityRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetActivityResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AuditServiceMethodDescriptorSupplier("GetActivity"))
              .build();
        }
      }
    }
    return getGetActivityMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.ListRefusalsRequest,
      dev.writ.v1.ListRefusalsResponse> getListRefusalsMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "ListRefusals",
      requestType = dev.writ.v1.ListRefusalsRequest.class,
      responseType = dev.writ.v1.ListRefusalsResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.ListRefusalsRequest,
      dev.writ.v1.ListRefusalsResponse> getListRefusalsMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.ListRefusalsRequest, dev.writ.v1.ListRefusalsResponse> getListRefusalsMethod;
    if ((getListRefusalsMethod = AuditServiceGrpc.getListRefusalsMethod) == null) {
      synchronized (AuditServiceGrpc.class) {
        if ((getListRefusalsMethod = AuditServiceGrpc.getListRefusalsMethod) == null) {
          AuditServiceGrpc.getListRefusalsMethod = getListRefusalsMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.ListRefusalsRequest, dev.writ.v1.ListRefusalsResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "ListRefusals"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ListRefusalsRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ListRefusalsResponse.getDefaultInstance()))
              .setSchemaDescriptor(new AuditServiceMethodDescriptorSupplier("ListRefusals"))
              .build();
        }
      }
    }
    return getListRefusalsMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static AuditServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<AuditServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<AuditServiceStub>() {
        @java.lang.Override
        public AuditServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new AuditServiceStub(channel, callOptions);
        }
      };
    return AuditServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static AuditServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<AuditServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<AuditServiceBlockingV2Stub>() {
        @java.lang.Override
        public AuditServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new AuditServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return AuditServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static AuditServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<AuditServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<AuditServiceBlockingStub>() {
        @java.lang.Override
        public AuditServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new AuditServiceBlockingStub(channel, callOptions);
        }
      };
    return AuditServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static AuditServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<AuditServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<AuditServiceFutureStub>() {
        @java.lang.Override
        public AuditServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new AuditServiceFutureStub(channel, callOptions);
        }
      };
    return AuditServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * AuditService is for auditors. The log is a Merkle tree (RFC 6962) with signed checkpoints. Keep a
   * checkpoint somewhere else: only against one can you show that nothing was removed or rewritten.
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * Export sends every entry in order, then the checkpoint that covers them.
     * </pre>
     */
    default void export(dev.writ.v1.ExportRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ExportResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getExportMethod(), responseObserver);
    }

    /**
     * <pre>
     * GetCheckpoint returns the log's signed size and root hash.
     * </pre>
     */
    default void getCheckpoint(dev.writ.v1.GetCheckpointRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetCheckpointResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetCheckpointMethod(), responseObserver);
    }

    /**
     * <pre>
     * GetProof shows that one entry is in the log.
     * </pre>
     */
    default void getProof(dev.writ.v1.GetProofRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetProofResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetProofMethod(), responseObserver);
    }

    /**
     * <pre>
     * Search finds requests and charges, the latest first. It fails with ABORTED while the server is
     * still indexing a long log: call again.
     * </pre>
     */
    default void search(dev.writ.v1.SearchRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.SearchResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getSearchMethod(), responseObserver);
    }

    /**
     * <pre>
     * ListRuleChanges returns the entries for changes to the mandates, principals, issuers and keys,
     * the latest first.
     * </pre>
     */
    default void listRuleChanges(dev.writ.v1.ListRuleChangesRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ListRuleChangesResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getListRuleChangesMethod(), responseObserver);
    }

    /**
     * <pre>
     * GetServerStatus says what this replica runs, and what needs its operator's attention. It answers
     * even while the store is down.
     * </pre>
     */
    default void getServerStatus(dev.writ.v1.GetServerStatusRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetServerStatusResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetServerStatusMethod(), responseObserver);
    }

    /**
     * <pre>
     * ListTotals returns the budgets' totals that are nearest their caps. An approver may call it too,
     * and sees those of their own mandates.
     * </pre>
     */
    default void listTotals(dev.writ.v1.ListTotalsRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ListTotalsResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getListTotalsMethod(), responseObserver);
    }

    /**
     * <pre>
     * GetActivity ranks the Checks that did not permit, as kept by `writ serve --record-refusals`. An approver may
     * call it too, and sees those of their own mandates. They are no part of the log, and Preview leaves none.
     * </pre>
     */
    default void getActivity(dev.writ.v1.GetActivityRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetActivityResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetActivityMethod(), responseObserver);
    }

    /**
     * <pre>
     * ListRefusals lists what GetActivity ranks, for the same principals.
     * </pre>
     */
    default void listRefusals(dev.writ.v1.ListRefusalsRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ListRefusalsResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getListRefusalsMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service AuditService.
   * <pre>
   * AuditService is for auditors. The log is a Merkle tree (RFC 6962) with signed checkpoints. Keep a
   * checkpoint somewhere else: only against one can you show that nothing was removed or rewritten.
   * </pre>
   */
  public static abstract class AuditServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return AuditServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service AuditService.
   * <pre>
   * AuditService is for auditors. The log is a Merkle tree (RFC 6962) with signed checkpoints. Keep a
   * checkpoint somewhere else: only against one can you show that nothing was removed or rewritten.
   * </pre>
   */
  public static final class AuditServiceStub
      extends io.grpc.stub.AbstractAsyncStub<AuditServiceStub> {
    private AuditServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected AuditServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new AuditServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * Export sends every entry in order, then the checkpoint that covers them.
     * </pre>
     */
    public void export(dev.writ.v1.ExportRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ExportResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncServerStreamingCall(
          getChannel().newCall(getExportMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * GetCheckpoint returns the log's signed size and root hash.
     * </pre>
     */
    public void getCheckpoint(dev.writ.v1.GetCheckpointRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetCheckpointResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetCheckpointMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * GetProof shows that one entry is in the log.
     * </pre>
     */
    public void getProof(dev.writ.v1.GetProofRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetProofResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetProofMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Search finds requests and charges, the latest first. It fails with ABORTED while the server is
     * still indexing a long log: call again.
     * </pre>
     */
    public void search(dev.writ.v1.SearchRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.SearchResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getSearchMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * ListRuleChanges returns the entries for changes to the mandates, principals, issuers and keys,
     * the latest first.
     * </pre>
     */
    public void listRuleChanges(dev.writ.v1.ListRuleChangesRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ListRuleChangesResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getListRuleChangesMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * GetServerStatus says what this replica runs, and what needs its operator's attention. It answers
     * even while the store is down.
     * </pre>
     */
    public void getServerStatus(dev.writ.v1.GetServerStatusRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetServerStatusResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetServerStatusMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * ListTotals returns the budgets' totals that are nearest their caps. An approver may call it too,
     * and sees those of their own mandates.
     * </pre>
     */
    public void listTotals(dev.writ.v1.ListTotalsRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ListTotalsResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getListTotalsMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * GetActivity ranks the Checks that did not permit, as kept by `writ serve --record-refusals`. An approver may
     * call it too, and sees those of their own mandates. They are no part of the log, and Preview leaves none.
     * </pre>
     */
    public void getActivity(dev.writ.v1.GetActivityRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetActivityResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetActivityMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * ListRefusals lists what GetActivity ranks, for the same principals.
     * </pre>
     */
    public void listRefusals(dev.writ.v1.ListRefusalsRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ListRefusalsResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getListRefusalsMethod(), getCallOptions()), request, responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service AuditService.
   * <pre>
   * AuditService is for auditors. The log is a Merkle tree (RFC 6962) with signed checkpoints. Keep a
   * checkpoint somewhere else: only against one can you show that nothing was removed or rewritten.
   * </pre>
   */
  public static final class AuditServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<AuditServiceBlockingV2Stub> {
    private AuditServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected AuditServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new AuditServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * Export sends every entry in order, then the checkpoint that covers them.
     * </pre>
     */
    @io.grpc.ExperimentalApi("https://github.com/grpc/grpc-java/issues/10918")
    public io.grpc.stub.BlockingClientCall<?, dev.writ.v1.ExportResponse>
        export(dev.writ.v1.ExportRequest request) {
      return io.grpc.stub.ClientCalls.blockingV2ServerStreamingCall(
          getChannel(), getExportMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetCheckpoint returns the log's signed size and root hash.
     * </pre>
     */
    public dev.writ.v1.GetCheckpointResponse getCheckpoint(dev.writ.v1.GetCheckpointRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetCheckpointMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetProof shows that one entry is in the log.
     * </pre>
     */
    public dev.writ.v1.GetProofResponse getProof(dev.writ.v1.GetProofRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetProofMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Search finds requests and charges, the latest first. It fails with ABORTED while the server is
     * still indexing a long log: call again.
     * </pre>
     */
    public dev.writ.v1.SearchResponse search(dev.writ.v1.SearchRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getSearchMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * ListRuleChanges returns the entries for changes to the mandates, principals, issuers and keys,
     * the latest first.
     * </pre>
     */
    public dev.writ.v1.ListRuleChangesResponse listRuleChanges(dev.writ.v1.ListRuleChangesRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getListRuleChangesMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetServerStatus says what this replica runs, and what needs its operator's attention. It answers
     * even while the store is down.
     * </pre>
     */
    public dev.writ.v1.GetServerStatusResponse getServerStatus(dev.writ.v1.GetServerStatusRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetServerStatusMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * ListTotals returns the budgets' totals that are nearest their caps. An approver may call it too,
     * and sees those of their own mandates.
     * </pre>
     */
    public dev.writ.v1.ListTotalsResponse listTotals(dev.writ.v1.ListTotalsRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getListTotalsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetActivity ranks the Checks that did not permit, as kept by `writ serve --record-refusals`. An approver may
     * call it too, and sees those of their own mandates. They are no part of the log, and Preview leaves none.
     * </pre>
     */
    public dev.writ.v1.GetActivityResponse getActivity(dev.writ.v1.GetActivityRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetActivityMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * ListRefusals lists what GetActivity ranks, for the same principals.
     * </pre>
     */
    public dev.writ.v1.ListRefusalsResponse listRefusals(dev.writ.v1.ListRefusalsRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getListRefusalsMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service AuditService.
   * <pre>
   * AuditService is for auditors. The log is a Merkle tree (RFC 6962) with signed checkpoints. Keep a
   * checkpoint somewhere else: only against one can you show that nothing was removed or rewritten.
   * </pre>
   */
  public static final class AuditServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<AuditServiceBlockingStub> {
    private AuditServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected AuditServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new AuditServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * Export sends every entry in order, then the checkpoint that covers them.
     * </pre>
     */
    public java.util.Iterator<dev.writ.v1.ExportResponse> export(
        dev.writ.v1.ExportRequest request) {
      return io.grpc.stub.ClientCalls.blockingServerStreamingCall(
          getChannel(), getExportMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetCheckpoint returns the log's signed size and root hash.
     * </pre>
     */
    public dev.writ.v1.GetCheckpointResponse getCheckpoint(dev.writ.v1.GetCheckpointRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetCheckpointMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetProof shows that one entry is in the log.
     * </pre>
     */
    public dev.writ.v1.GetProofResponse getProof(dev.writ.v1.GetProofRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetProofMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Search finds requests and charges, the latest first. It fails with ABORTED while the server is
     * still indexing a long log: call again.
     * </pre>
     */
    public dev.writ.v1.SearchResponse search(dev.writ.v1.SearchRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getSearchMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * ListRuleChanges returns the entries for changes to the mandates, principals, issuers and keys,
     * the latest first.
     * </pre>
     */
    public dev.writ.v1.ListRuleChangesResponse listRuleChanges(dev.writ.v1.ListRuleChangesRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getListRuleChangesMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetServerStatus says what this replica runs, and what needs its operator's attention. It answers
     * even while the store is down.
     * </pre>
     */
    public dev.writ.v1.GetServerStatusResponse getServerStatus(dev.writ.v1.GetServerStatusRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetServerStatusMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * ListTotals returns the budgets' totals that are nearest their caps. An approver may call it too,
     * and sees those of their own mandates.
     * </pre>
     */
    public dev.writ.v1.ListTotalsResponse listTotals(dev.writ.v1.ListTotalsRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getListTotalsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetActivity ranks the Checks that did not permit, as kept by `writ serve --record-refusals`. An approver may
     * call it too, and sees those of their own mandates. They are no part of the log, and Preview leaves none.
     * </pre>
     */
    public dev.writ.v1.GetActivityResponse getActivity(dev.writ.v1.GetActivityRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetActivityMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * ListRefusals lists what GetActivity ranks, for the same principals.
     * </pre>
     */
    public dev.writ.v1.ListRefusalsResponse listRefusals(dev.writ.v1.ListRefusalsRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getListRefusalsMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service AuditService.
   * <pre>
   * AuditService is for auditors. The log is a Merkle tree (RFC 6962) with signed checkpoints. Keep a
   * checkpoint somewhere else: only against one can you show that nothing was removed or rewritten.
   * </pre>
   */
  public static final class AuditServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<AuditServiceFutureStub> {
    private AuditServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected AuditServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new AuditServiceFutureStub(channel, callOptions);
    }

    /**
     * <pre>
     * GetCheckpoint returns the log's signed size and root hash.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.GetCheckpointResponse> getCheckpoint(
        dev.writ.v1.GetCheckpointRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetCheckpointMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * GetProof shows that one entry is in the log.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.GetProofResponse> getProof(
        dev.writ.v1.GetProofRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetProofMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Search finds requests and charges, the latest first. It fails with ABORTED while the server is
     * still indexing a long log: call again.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.SearchResponse> search(
        dev.writ.v1.SearchRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getSearchMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * ListRuleChanges returns the entries for changes to the mandates, principals, issuers and keys,
     * the latest first.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.ListRuleChangesResponse> listRuleChanges(
        dev.writ.v1.ListRuleChangesRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getListRuleChangesMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * GetServerStatus says what this replica runs, and what needs its operator's attention. It answers
     * even while the store is down.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.GetServerStatusResponse> getServerStatus(
        dev.writ.v1.GetServerStatusRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetServerStatusMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * ListTotals returns the budgets' totals that are nearest their caps. An approver may call it too,
     * and sees those of their own mandates.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.ListTotalsResponse> listTotals(
        dev.writ.v1.ListTotalsRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getListTotalsMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * GetActivity ranks the Checks that did not permit, as kept by `writ serve --record-refusals`. An approver may
     * call it too, and sees those of their own mandates. They are no part of the log, and Preview leaves none.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.GetActivityResponse> getActivity(
        dev.writ.v1.GetActivityRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetActivityMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * ListRefusals lists what GetActivity ranks, for the same principals.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.ListRefusalsResponse> listRefusals(
        dev.writ.v1.ListRefusalsRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getListRefusalsMethod(), getCallOptions()), request);
    }
  }

  private static final int METHODID_EXPORT = 0;
  private static final int METHODID_GET_CHECKPOINT = 1;
  private static final int METHODID_GET_PROOF = 2;
  private static final int METHODID_SEARCH = 3;
  private static final int METHODID_LIST_RULE_CHANGES = 4;
  private static final int METHODID_GET_SERVER_STATUS = 5;
  private static final int METHODID_LIST_TOTALS = 6;
  private static final int METHODID_GET_ACTIVITY = 7;
  private static final int METHODID_LIST_REFUSALS = 8;

  private static final class MethodHandlers<Req, Resp> implements
      io.grpc.stub.ServerCalls.UnaryMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.ServerStreamingMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.ClientStreamingMethod<Req, Resp>,
      io.grpc.stub.ServerCalls.BidiStreamingMethod<Req, Resp> {
    private final AsyncService serviceImpl;
    private final int methodId;

    MethodHandlers(AsyncService serviceImpl, int methodId) {
      this.serviceImpl = serviceImpl;
      this.methodId = methodId;
    }

    @java.lang.Override
    @java.lang.SuppressWarnings("unchecked")
    public void invoke(Req request, io.grpc.stub.StreamObserver<Resp> responseObserver) {
      switch (methodId) {
        case METHODID_EXPORT:
          serviceImpl.export((dev.writ.v1.ExportRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.ExportResponse>) responseObserver);
          break;
        case METHODID_GET_CHECKPOINT:
          serviceImpl.getCheckpoint((dev.writ.v1.GetCheckpointRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.GetCheckpointResponse>) responseObserver);
          break;
        case METHODID_GET_PROOF:
          serviceImpl.getProof((dev.writ.v1.GetProofRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.GetProofResponse>) responseObserver);
          break;
        case METHODID_SEARCH:
          serviceImpl.search((dev.writ.v1.SearchRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.SearchResponse>) responseObserver);
          break;
        case METHODID_LIST_RULE_CHANGES:
          serviceImpl.listRuleChanges((dev.writ.v1.ListRuleChangesRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.ListRuleChangesResponse>) responseObserver);
          break;
        case METHODID_GET_SERVER_STATUS:
          serviceImpl.getServerStatus((dev.writ.v1.GetServerStatusRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.GetServerStatusResponse>) responseObserver);
          break;
        case METHODID_LIST_TOTALS:
          serviceImpl.listTotals((dev.writ.v1.ListTotalsRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.ListTotalsResponse>) responseObserver);
          break;
        case METHODID_GET_ACTIVITY:
          serviceImpl.getActivity((dev.writ.v1.GetActivityRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.GetActivityResponse>) responseObserver);
          break;
        case METHODID_LIST_REFUSALS:
          serviceImpl.listRefusals((dev.writ.v1.ListRefusalsRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.ListRefusalsResponse>) responseObserver);
          break;
        default:
          throw new AssertionError();
      }
    }

    @java.lang.Override
    @java.lang.SuppressWarnings("unchecked")
    public io.grpc.stub.StreamObserver<Req> invoke(
        io.grpc.stub.StreamObserver<Resp> responseObserver) {
      switch (methodId) {
        default:
          throw new AssertionError();
      }
    }
  }

  public static final io.grpc.ServerServiceDefinition bindService(AsyncService service) {
    return io.grpc.ServerServiceDefinition.builder(getServiceDescriptor())
        .addMethod(
          getExportMethod(),
          io.grpc.stub.ServerCalls.asyncServerStreamingCall(
            new MethodHandlers<
              dev.writ.v1.ExportRequest,
              dev.writ.v1.ExportResponse>(
                service, METHODID_EXPORT)))
        .addMethod(
          getGetCheckpointMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.GetCheckpointRequest,
              dev.writ.v1.GetCheckpointResponse>(
                service, METHODID_GET_CHECKPOINT)))
        .addMethod(
          getGetProofMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.GetProofRequest,
              dev.writ.v1.GetProofResponse>(
                service, METHODID_GET_PROOF)))
        .addMethod(
          getSearchMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.SearchRequest,
              dev.writ.v1.SearchResponse>(
                service, METHODID_SEARCH)))
        .addMethod(
          getListRuleChangesMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.ListRuleChangesRequest,
              dev.writ.v1.ListRuleChangesResponse>(
                service, METHODID_LIST_RULE_CHANGES)))
        .addMethod(
          getGetServerStatusMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.GetServerStatusRequest,
              dev.writ.v1.GetServerStatusResponse>(
                service, METHODID_GET_SERVER_STATUS)))
        .addMethod(
          getListTotalsMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.ListTotalsRequest,
              dev.writ.v1.ListTotalsResponse>(
                service, METHODID_LIST_TOTALS)))
        .addMethod(
          getGetActivityMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.GetActivityRequest,
              dev.writ.v1.GetActivityResponse>(
                service, METHODID_GET_ACTIVITY)))
        .addMethod(
          getListRefusalsMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.ListRefusalsRequest,
              dev.writ.v1.ListRefusalsResponse>(
                service, METHODID_LIST_REFUSALS)))
        .build();
  }

  private static abstract class AuditServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    AuditServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return dev.writ.v1.AuditServiceOuterClass.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("AuditService");
    }
  }

  private static final class AuditServiceFileDescriptorSupplier
      extends AuditServiceBaseDescriptorSupplier {
    AuditServiceFileDescriptorSupplier() {}
  }

  private static final class AuditServiceMethodDescriptorSupplier
      extends AuditServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    AuditServiceMethodDescriptorSupplier(java.lang.String methodName) {
      this.methodName = methodName;
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.MethodDescriptor getMethodDescriptor() {
      return getServiceDescriptor().findMethodByName(methodName);
    }
  }

  private static volatile io.grpc.ServiceDescriptor serviceDescriptor;

  public static io.grpc.ServiceDescriptor getServiceDescriptor() {
    io.grpc.ServiceDescriptor result = serviceDescriptor;
    if (result == null) {
      synchronized (AuditServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new AuditServiceFileDescriptorSupplier())
              .addMethod(getExportMethod())
              .addMethod(getGetCheckpointMethod())
              .addMethod(getGetProofMethod())
              .addMethod(getSearchMethod())
              .addMethod(getListRuleChangesMethod())
              .addMethod(getGetServerStatusMethod())
              .addMethod(getListTotalsMethod())
              .addMethod(getGetActivityMethod())
              .addMethod(getListRefusalsMethod())
              .build();
        }
      }
    }
    return result;
  }
}
