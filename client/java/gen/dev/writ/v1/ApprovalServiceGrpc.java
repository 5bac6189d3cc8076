package dev.writ.v1;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * ApprovalService is for approvers: people, or apps that a person answers in. Each sees only the
 * requests under the mandates that they hold. Refusals carry the reasons that Confirm uses.
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class ApprovalServiceGrpc {

  private ApprovalServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "writ.v1.ApprovalService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.ApproveRequest,
      dev.writ.v1.ApproveResponse> getApproveMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Approve",
      requestType = dev.writ.v1.ApproveRequest.class,
      responseType = dev.writ.v1.ApproveResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.ApproveRequest,
      dev.writ.v1.ApproveResponse> getApproveMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.ApproveRequest, dev.writ.v1.ApproveResponse> getApproveMethod;
    if ((getApproveMethod = ApprovalServiceGrpc.getApproveMethod) == null) {
      synchronized (ApprovalServiceGrpc.class) {
        if ((getApproveMethod = ApprovalServiceGrpc.getApproveMethod) == null) {
          ApprovalServiceGrpc.getApproveMethod = getApproveMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.ApproveRequest, dev.writ.v1.ApproveResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Approve"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ApproveRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ApproveResponse.getDefaultInstance()))
              .setSchemaDescriptor(new ApprovalServiceMethodDescriptorSupplier("Approve"))
              .build();
        }
      }
    }
    return getApproveMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.RejectRequest,
      dev.writ.v1.RejectResponse> getRejectMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Reject",
      requestType = dev.writ.v1.RejectRequest.class,
      responseType = dev.writ.v1.RejectResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.RejectRequest,
      dev.writ.v1.RejectResponse> getRejectMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.RejectRequest, dev.writ.v1.RejectResponse> getRejectMethod;
    if ((getRejectMethod = ApprovalServiceGrpc.getRejectMethod) == null) {
      synchronized (ApprovalServiceGrpc.class) {
        if ((getRejectMethod = ApprovalServiceGrpc.getRejectMethod) == null) {
          ApprovalServiceGrpc.getRejectMethod = getRejectMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.RejectRequest, dev.writ.v1.RejectResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Reject"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.RejectRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.RejectResponse.getDefaultInstance()))
              .setSchemaDescriptor(new ApprovalServiceMethodDescriptorSupplier("Reject"))
              .build();
        }
      }
    }
    return getRejectMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.SettleRequest,
      dev.writ.v1.SettleResponse> getSettleMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Settle",
      requestType = dev.writ.v1.SettleRequest.class,
      responseType = dev.writ.v1.SettleResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.SettleRequest,
      dev.writ.v1.SettleResponse> getSettleMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.SettleRequest, dev.writ.v1.SettleResponse> getSettleMethod;
    if ((getSettleMethod = ApprovalServiceGrpc.getSettleMethod) == null) {
      synchronized (ApprovalServiceGrpc.class) {
        if ((getSettleMethod = ApprovalServiceGrpc.getSettleMethod) == null) {
          ApprovalServiceGrpc.getSettleMethod = getSettleMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.SettleRequest, dev.writ.v1.SettleResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Settle"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.SettleRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.SettleResponse.getDefaultInstance()))
              .setSchemaDescriptor(new ApprovalServiceMethodDescriptorSupplier("Settle"))
              .build();
        }
      }
    }
    return getSettleMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.GetRequestRequest,
      dev.writ.v1.GetRequestResponse> getGetRequestMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "GetRequest",
      requestType = dev.writ.v1.GetRequestRequest.class,
      responseType = dev.writ.v1.GetRequestResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.GetRequestRequest,
      dev.writ.v1.GetRequestResponse> getGetRequestMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.GetRequestRequest, dev.writ.v1.GetRequestResponse> getGetRequestMethod;
    if ((getGetRequestMethod = ApprovalServiceGrpc.getGetRequestMethod) == null) {
      synchronized (ApprovalServiceGrpc.class) {
        if ((getGetRequestMethod = ApprovalServiceGrpc.getGetRequestMethod) == null) {
          ApprovalServiceGrpc.getGetRequestMethod = getGetRequestMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.GetRequestRequest, dev.writ.v1.GetRequestResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "GetRequest"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetRequestRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetRequestResponse.getDefaultInstance()))
              .setSchemaDescriptor(new ApprovalServiceMethodDescriptorSupplier("GetRequest"))
              .build();
        }
      }
    }
    return getGetRequestMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.ListRequestsRequest,
      dev.writ.v1.ListRequestsResponse> getListRequestsMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "ListRequests",
      requestType = dev.writ.v1.ListRequestsRequest.class,
      responseType = dev.writ.v1.ListRequestsResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.ListRequestsRequest,
      dev.writ.v1.ListRequestsResponse> getListRequestsMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.ListRequestsRequest, dev.writ.v1.ListRequestsResponse> getListRequestsMethod;
    if ((getListRequestsMethod = ApprovalServiceGrpc.getListRequestsMethod) == null) {
      synchronized (ApprovalServiceGrpc.class) {
        if ((getListRequestsMethod = ApprovalServiceGrpc.getListRequestsMethod) == null) {
          ApprovalServiceGrpc.getListRequestsMethod = getListRequestsMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.ListRequestsRequest, dev.writ.v1.ListRequestsResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "ListRequests"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ListRequestsRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ListRequestsResponse.getDefaultInstance()))
              .setSchemaDescriptor(new ApprovalServiceMethodDescriptorSupplier("ListRequests"))
              .build();
        }
      }
    }
    return getListRequestsMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.WatchRequestsRequest,
      dev.writ.v1.WatchRequestsResponse> getWatchRequestsMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "WatchRequests",
      requestType = dev.writ.v1.WatchRequestsRequest.class,
      responseType = dev.writ.v1.WatchRequestsResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
  public static io.grpc.MethodDescriptor<dev.writ.v1.WatchRequestsRequest,
      dev.writ.v1.WatchRequestsResponse> getWatchRequestsMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.WatchRequestsRequest, dev.writ.v1.WatchRequestsResponse> getWatchRequestsMethod;
    if ((getWatchRequestsMethod = ApprovalServiceGrpc.getWatchRequestsMethod) == null) {
      synchronized (ApprovalServiceGrpc.class) {
        if ((getWatchRequestsMethod = ApprovalServiceGrpc.getWatchRequestsMethod) == null) {
          ApprovalServiceGrpc.getWatchRequestsMethod = getWatchRequestsMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.WatchRequestsRequest, dev.writ.v1.WatchRequestsResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.SERVER_STREAMING)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "WatchRequests"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.WatchRequestsRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.WatchRequestsResponse.getDefaultInstance()))
              .setSchemaDescriptor(new ApprovalServiceMethodDescriptorSupplier("WatchRequests"))
              .build();
        }
      }
    }
    return getWatchRequestsMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static ApprovalServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<ApprovalServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<ApprovalServiceStub>() {
        @java.lang.Override
        public ApprovalServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new ApprovalServiceStub(channel, callOptions);
        }
      };
    return ApprovalServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static ApprovalServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<ApprovalServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<ApprovalServiceBlockingV2Stub>() {
        @java.lang.Override
        public ApprovalServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new ApprovalServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return ApprovalServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static ApprovalServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<ApprovalServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<ApprovalServiceBlockingStub>() {
        @java.lang.Override
        public ApprovalServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new ApprovalServiceBlockingStub(channel, callOptions);
        }
      };
    return ApprovalServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static ApprovalServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<ApprovalServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<ApprovalServiceFutureStub>() {
        @java.lang.Override
        public ApprovalServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new ApprovalServiceFutureStub(channel, callOptions);
        }
      };
    return ApprovalServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * ApprovalService is for approvers: people, or apps that a person answers in. Each sees only the
   * requests under the mandates that they hold. Refusals carry the reasons that Confirm uses.
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * Approve adds an approval. Once the request's needs are met, the caller can confirm once. An
     * approver who would count towards none of them gets PERMISSION_DENIED.
     * </pre>
     */
    default void approve(dev.writ.v1.ApproveRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ApproveResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getApproveMethod(), responseObserver);
    }

    /**
     * <pre>
     * Reject says no, or withdraws an approval that is not yet used. A rejection is final, and covers
     * the same operation from the same caller until the request would have expired.
     * </pre>
     */
    default void reject(dev.writ.v1.RejectRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.RejectResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getRejectMethod(), responseObserver);
    }

    /**
     * <pre>
     * Settle records the outcome of a grant that its tool never reported.
     * </pre>
     */
    default void settle(dev.writ.v1.SettleRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.SettleResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getSettleMethod(), responseObserver);
    }

    /**
     * <pre>
     * GetRequest returns one request.
     * </pre>
     */
    default void getRequest(dev.writ.v1.GetRequestRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetRequestResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetRequestMethod(), responseObserver);
    }

    /**
     * <pre>
     * ListRequests returns requests a page at a time, newest first.
     * </pre>
     */
    default void listRequests(dev.writ.v1.ListRequestsRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ListRequestsResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getListRequestsMethod(), responseObserver);
    }

    /**
     * <pre>
     * WatchRequests sends every pending request, then each request again as it is opened, answered,
     * granted or reported, or when a change of mandate or approvers may bear on it. Expiry is not sent:
     * read it from the preview.
     * </pre>
     */
    default void watchRequests(dev.writ.v1.WatchRequestsRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.WatchRequestsResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getWatchRequestsMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service ApprovalService.
   * <pre>
   * ApprovalService is for approvers: people, or apps that a person answers in. Each sees only the
   * requests under the mandates that they hold. Refusals carry the reasons that Confirm uses.
   * </pre>
   */
  public static abstract class ApprovalServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return ApprovalServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service ApprovalService.
   * <pre>
   * ApprovalService is for approvers: people, or apps that a person answers in. Each sees only the
   * requests under the mandates that they hold. Refusals carry the reasons that Confirm uses.
   * </pre>
   */
  public static final class ApprovalServiceStub
      extends io.grpc.stub.AbstractAsyncStub<ApprovalServiceStub> {
    private ApprovalServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected ApprovalServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new ApprovalServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * Approve adds an approval. Once the request's needs are met, the caller can confirm once. An
     * approver who would count towards none of them gets PERMISSION_DENIED.
     * </pre>
     */
    public void approve(dev.writ.v1.ApproveRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ApproveResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getApproveMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Reject says no, or withdraws an approval that is not yet used. A rejection is final, and covers
     * the same operation from the same caller until the request would have expired.
     * </pre>
     */
    public void reject(dev.writ.v1.RejectRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.RejectResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getRejectMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Settle records the outcome of a grant that its tool never reported.
     * </pre>
     */
    public void settle(dev.writ.v1.SettleRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.SettleResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getSettleMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * GetRequest returns one request.
     * </pre>
     */
    public void getRequest(dev.writ.v1.GetRequestRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetRequestResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetRequestMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * ListRequests returns requests a page at a time, newest first.
     * </pre>
     */
    public void listRequests(dev.writ.v1.ListRequestsRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ListRequestsResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getListRequestsMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * WatchRequests sends every pending request, then each request again as it is opened, answered,
     * granted or reported, or when a change of mandate or approvers may bear on it. Expiry is not sent:
     * read it from the preview.
     * </pre>
     */
    public void watchRequests(dev.writ.v1.WatchRequestsRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.WatchRequestsResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncServerStreamingCall(
          getChannel().newCall(getWatchRequestsMethod(), getCallOptions()), request, responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service ApprovalService.
   * <pre>
   * ApprovalService is for approvers: people, or apps that a person answers in. Each sees only the
   * requests under the mandates that they hold. Refusals carry the reasons that Confirm uses.
   * </pre>
   */
  public static final class ApprovalServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<ApprovalServiceBlockingV2Stub> {
    private ApprovalServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected ApprovalServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new ApprovalServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * Approve adds an approval. Once the request's needs are met, the caller can confirm once. An
     * approver who would count towards none of them gets PERMISSION_DENIED.
     * </pre>
     */
    public dev.writ.v1.ApproveResponse approve(dev.writ.v1.ApproveRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getApproveMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Reject says no, or withdraws an approval that is not yet used. A rejection is final, and covers
     * the same operation from the same caller until the request would have expired.
     * </pre>
     */
    public dev.writ.v1.RejectResponse reject(dev.writ.v1.RejectRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getRejectMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Settle records the outcome of a grant that its tool never reported.
     * </pre>
     */
    public dev.writ.v1.SettleResponse settle(dev.writ.v1.SettleRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getSettleMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetRequest returns one request.
     * </pre>
     */
    public dev.writ.v1.GetRequestResponse getRequest(dev.writ.v1.GetRequestRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetRequestMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * ListRequests returns requests a page at a time, newest first.
     * </pre>
     */
    public dev.writ.v1.ListRequestsResponse listRequests(dev.writ.v1.ListRequestsRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getListRequestsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * WatchRequests sends every pending request, then each request again as it is opened, answered,
     * granted or reported, or when a change of mandate or approvers may bear on it. Expiry is not sent:
     * read it from the preview.
     * </pre>
     */
    @io.grpc.ExperimentalApi("https://github.com/grpc/grpc-java/issues/10918")
    public io.grpc.stub.BlockingClientCall<?, dev.writ.v1.WatchRequestsResponse>
        watchRequests(dev.writ.v1.WatchRequestsRequest request) {
      return io.grpc.stub.ClientCalls.blockingV2ServerStreamingCall(
          getChannel(), getWatchRequestsMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service ApprovalService.
   * <pre>
   * ApprovalService is for approvers: people, or apps that a person answers in. Each sees only the
   * requests under the mandates that they hold. Refusals carry the reasons that Confirm uses.
   * </pre>
   */
  public static final class ApprovalServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<ApprovalServiceBlockingStub> {
    private ApprovalServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected ApprovalServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new ApprovalServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * Approve adds an approval. Once the request's needs are met, the caller can confirm once. An
     * approver who would count towards none of them gets PERMISSION_DENIED.
     * </pre>
     */
    public dev.writ.v1.ApproveResponse approve(dev.writ.v1.ApproveRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getApproveMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Reject says no, or withdraws an approval that is not yet used. A rejection is final, and covers
     * the same operation from the same caller until the request would have expired.
     * </pre>
     */
    public dev.writ.v1.RejectResponse reject(dev.writ.v1.RejectRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getRejectMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Settle records the outcome of a grant that its tool never reported.
     * </pre>
     */
    public dev.writ.v1.SettleResponse settle(dev.writ.v1.SettleRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getSettleMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetRequest returns one request.
     * </pre>
     */
    public dev.writ.v1.GetRequestResponse getRequest(dev.writ.v1.GetRequestRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetRequestMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * ListRequests returns requests a page at a time, newest first.
     * </pre>
     */
    public dev.writ.v1.ListRequestsResponse listRequests(dev.writ.v1.ListRequestsRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getListRequestsMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * WatchRequests sends every pending request, then each request again as it is opened, answered,
     * granted or reported, or when a change of mandate or approvers may bear on it. Expiry is not sent:
     * read it from the preview.
     * </pre>
     */
    public java.util.Iterator<dev.writ.v1.WatchRequestsResponse> watchRequests(
        dev.writ.v1.WatchRequestsRequest request) {
      return io.grpc.stub.ClientCalls.blockingServerStreamingCall(
          getChannel(), getWatchRequestsMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service ApprovalService.
   * <pre>
   * ApprovalService is for approvers: people, or apps that a person answers in. Each sees only the
   * requests under the mandates that they hold. Refusals carry the reasons that Confirm uses.
   * </pre>
   */
  public static final class ApprovalServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<ApprovalServiceFutureStub> {
    private ApprovalServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected ApprovalServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new ApprovalServiceFutureStub(channel, callOptions);
    }

    /**
     * <pre>
     * Approve adds an approval. Once the request's needs are met, the caller can confirm once. An
     * approver who would count towards none of them gets PERMISSION_DENIED.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.ApproveResponse> approve(
        dev.writ.v1.ApproveRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getApproveMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Reject says no, or withdraws an approval that is not yet used. A rejection is final, and covers
     * the same operation from the same caller until the request would have expired.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.RejectResponse> reject(
        dev.writ.v1.RejectRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getRejectMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Settle records the outcome of a grant that its tool never reported.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.SettleResponse> settle(
        dev.writ.v1.SettleRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getSettleMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * GetRequest returns one request.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.GetRequestResponse> getRequest(
        dev.writ.v1.GetRequestRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetRequestMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * ListRequests returns requests a page at a time, newest first.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.ListRequestsResponse> listRequests(
        dev.writ.v1.ListRequestsRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getListRequestsMethod(), getCallOptions()), request);
    }
  }

  private static final int METHODID_APPROVE = 0;
  private static final int METHODID_REJECT = 1;
  private static final int METHODID_SETTLE = 2;
  private static final int METHODID_GET_REQUEST = 3;
  private static final int METHODID_LIST_REQUESTS = 4;
  private static final int METHODID_WATCH_REQUESTS = 5;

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
        case METHODID_APPROVE:
          serviceImpl.approve((dev.writ.v1.ApproveRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.ApproveResponse>) responseObserver);
          break;
        case METHODID_REJECT:
          serviceImpl.reject((dev.writ.v1.RejectRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.RejectResponse>) responseObserver);
          break;
        case METHODID_SETTLE:
          serviceImpl.settle((dev.writ.v1.SettleRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.SettleResponse>) responseObserver);
          break;
        case METHODID_GET_REQUEST:
          serviceImpl.getRequest((dev.writ.v1.GetRequestRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.GetRequestResponse>) responseObserver);
          break;
        case METHODID_LIST_REQUESTS:
          serviceImpl.listRequests((dev.writ.v1.ListRequestsRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.ListRequestsResponse>) responseObserver);
          break;
        case METHODID_WATCH_REQUESTS:
          serviceImpl.watchRequests((dev.writ.v1.WatchRequestsRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.WatchRequestsResponse>) responseObserver);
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
          getApproveMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.ApproveRequest,
              dev.writ.v1.ApproveResponse>(
                service, METHODID_APPROVE)))
        .addMethod(
          getRejectMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.RejectRequest,
              dev.writ.v1.RejectResponse>(
                service, METHODID_REJECT)))
        .addMethod(
          getSettleMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.SettleRequest,
              dev.writ.v1.SettleResponse>(
                service, METHODID_SETTLE)))
        .addMethod(
          getGetRequestMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.GetRequestRequest,
              dev.writ.v1.GetRequestResponse>(
                service, METHODID_GET_REQUEST)))
        .addMethod(
          getListRequestsMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.ListRequestsRequest,
              dev.writ.v1.ListRequestsResponse>(
                service, METHODID_LIST_REQUESTS)))
        .addMethod(
          getWatchRequestsMethod(),
          io.grpc.stub.ServerCalls.asyncServerStreamingCall(
            new MethodHandlers<
              dev.writ.v1.WatchRequestsRequest,
              dev.writ.v1.WatchRequestsResponse>(
                service, METHODID_WATCH_REQUESTS)))
        .build();
  }

  private static abstract class ApprovalServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    ApprovalServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return dev.writ.v1.ApprovalServiceOuterClass.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("ApprovalService");
    }
  }

  private static final class ApprovalServiceFileDescriptorSupplier
      extends ApprovalServiceBaseDescriptorSupplier {
    ApprovalServiceFileDescriptorSupplier() {}
  }

  private static final class ApprovalServiceMethodDescriptorSupplier
      extends ApprovalServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    ApprovalServiceMethodDescriptorSupplier(java.lang.String methodName) {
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
      synchronized (ApprovalServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new ApprovalServiceFileDescriptorSupplier())
              .addMethod(getApproveMethod())
              .addMethod(getRejectMethod())
              .addMethod(getSettleMethod())
              .addMethod(getGetRequestMethod())
              .addMethod(getListRequestsMethod())
              .addMethod(getWatchRequestsMethod())
              .build();
        }
      }
    }
    return result;
  }
}
