package dev.writ.v1;

import static io.grpc.MethodDescriptor.generateFullMethodName;

/**
 * <pre>
 * DecisionService is for callers: the tools and back ends that build an action and obey the answer.
 * Send the key as "authorization: Bearer KEY". A bad mandate or action is an answer, not a failed call.
 * </pre>
 */
@io.grpc.stub.annotations.GrpcGenerated
public final class DecisionServiceGrpc {

  private DecisionServiceGrpc() {}

  public static final java.lang.String SERVICE_NAME = "writ.v1.DecisionService";

  // Static method descriptors that strictly reflect the proto.
  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.ValidateRequest,
      dev.writ.v1.ValidateResponse> getValidateMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Validate",
      requestType = dev.writ.v1.ValidateRequest.class,
      responseType = dev.writ.v1.ValidateResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.ValidateRequest,
      dev.writ.v1.ValidateResponse> getValidateMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.ValidateRequest, dev.writ.v1.ValidateResponse> getValidateMethod;
    if ((getValidateMethod = DecisionServiceGrpc.getValidateMethod) == null) {
      synchronized (DecisionServiceGrpc.class) {
        if ((getValidateMethod = DecisionServiceGrpc.getValidateMethod) == null) {
          DecisionServiceGrpc.getValidateMethod = getValidateMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.ValidateRequest, dev.writ.v1.ValidateResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Validate"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ValidateRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ValidateResponse.getDefaultInstance()))
              .setSchemaDescriptor(new DecisionServiceMethodDescriptorSupplier("Validate"))
              .build();
        }
      }
    }
    return getValidateMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.CheckRequest,
      dev.writ.v1.CheckResponse> getCheckMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Check",
      requestType = dev.writ.v1.CheckRequest.class,
      responseType = dev.writ.v1.CheckResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.CheckRequest,
      dev.writ.v1.CheckResponse> getCheckMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.CheckRequest, dev.writ.v1.CheckResponse> getCheckMethod;
    if ((getCheckMethod = DecisionServiceGrpc.getCheckMethod) == null) {
      synchronized (DecisionServiceGrpc.class) {
        if ((getCheckMethod = DecisionServiceGrpc.getCheckMethod) == null) {
          DecisionServiceGrpc.getCheckMethod = getCheckMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.CheckRequest, dev.writ.v1.CheckResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Check"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.CheckRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.CheckResponse.getDefaultInstance()))
              .setSchemaDescriptor(new DecisionServiceMethodDescriptorSupplier("Check"))
              .build();
        }
      }
    }
    return getCheckMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.CheckBatchRequest,
      dev.writ.v1.CheckBatchResponse> getCheckBatchMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "CheckBatch",
      requestType = dev.writ.v1.CheckBatchRequest.class,
      responseType = dev.writ.v1.CheckBatchResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.CheckBatchRequest,
      dev.writ.v1.CheckBatchResponse> getCheckBatchMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.CheckBatchRequest, dev.writ.v1.CheckBatchResponse> getCheckBatchMethod;
    if ((getCheckBatchMethod = DecisionServiceGrpc.getCheckBatchMethod) == null) {
      synchronized (DecisionServiceGrpc.class) {
        if ((getCheckBatchMethod = DecisionServiceGrpc.getCheckBatchMethod) == null) {
          DecisionServiceGrpc.getCheckBatchMethod = getCheckBatchMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.CheckBatchRequest, dev.writ.v1.CheckBatchResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "CheckBatch"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.CheckBatchRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.CheckBatchResponse.getDefaultInstance()))
              .setSchemaDescriptor(new DecisionServiceMethodDescriptorSupplier("CheckBatch"))
              .build();
        }
      }
    }
    return getCheckBatchMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.PreviewRequest,
      dev.writ.v1.PreviewResponse> getPreviewMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Preview",
      requestType = dev.writ.v1.PreviewRequest.class,
      responseType = dev.writ.v1.PreviewResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.PreviewRequest,
      dev.writ.v1.PreviewResponse> getPreviewMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.PreviewRequest, dev.writ.v1.PreviewResponse> getPreviewMethod;
    if ((getPreviewMethod = DecisionServiceGrpc.getPreviewMethod) == null) {
      synchronized (DecisionServiceGrpc.class) {
        if ((getPreviewMethod = DecisionServiceGrpc.getPreviewMethod) == null) {
          DecisionServiceGrpc.getPreviewMethod = getPreviewMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.PreviewRequest, dev.writ.v1.PreviewResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Preview"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.PreviewRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.PreviewResponse.getDefaultInstance()))
              .setSchemaDescriptor(new DecisionServiceMethodDescriptorSupplier("Preview"))
              .build();
        }
      }
    }
    return getPreviewMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.RequestApprovalRequest,
      dev.writ.v1.RequestApprovalResponse> getRequestApprovalMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "RequestApproval",
      requestType = dev.writ.v1.RequestApprovalRequest.class,
      responseType = dev.writ.v1.RequestApprovalResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.RequestApprovalRequest,
      dev.writ.v1.RequestApprovalResponse> getRequestApprovalMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.RequestApprovalRequest, dev.writ.v1.RequestApprovalResponse> getRequestApprovalMethod;
    if ((getRequestApprovalMethod = DecisionServiceGrpc.getRequestApprovalMethod) == null) {
      synchronized (DecisionServiceGrpc.class) {
        if ((getRequestApprovalMethod = DecisionServiceGrpc.getRequestApprovalMethod) == null) {
          DecisionServiceGrpc.getRequestApprovalMethod = getRequestApprovalMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.RequestApprovalRequest, dev.writ.v1.RequestApprovalResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "RequestApproval"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.RequestApprovalRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.RequestApprovalResponse.getDefaultInstance()))
              .setSchemaDescriptor(new DecisionServiceMethodDescriptorSupplier("RequestApproval"))
              .build();
        }
      }
    }
    return getRequestApprovalMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.ConfirmRequest,
      dev.writ.v1.ConfirmResponse> getConfirmMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Confirm",
      requestType = dev.writ.v1.ConfirmRequest.class,
      responseType = dev.writ.v1.ConfirmResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.ConfirmRequest,
      dev.writ.v1.ConfirmResponse> getConfirmMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.ConfirmRequest, dev.writ.v1.ConfirmResponse> getConfirmMethod;
    if ((getConfirmMethod = DecisionServiceGrpc.getConfirmMethod) == null) {
      synchronized (DecisionServiceGrpc.class) {
        if ((getConfirmMethod = DecisionServiceGrpc.getConfirmMethod) == null) {
          DecisionServiceGrpc.getConfirmMethod = getConfirmMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.ConfirmRequest, dev.writ.v1.ConfirmResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Confirm"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ConfirmRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ConfirmResponse.getDefaultInstance()))
              .setSchemaDescriptor(new DecisionServiceMethodDescriptorSupplier("Confirm"))
              .build();
        }
      }
    }
    return getConfirmMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.ReportRequest,
      dev.writ.v1.ReportResponse> getReportMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Report",
      requestType = dev.writ.v1.ReportRequest.class,
      responseType = dev.writ.v1.ReportResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.ReportRequest,
      dev.writ.v1.ReportResponse> getReportMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.ReportRequest, dev.writ.v1.ReportResponse> getReportMethod;
    if ((getReportMethod = DecisionServiceGrpc.getReportMethod) == null) {
      synchronized (DecisionServiceGrpc.class) {
        if ((getReportMethod = DecisionServiceGrpc.getReportMethod) == null) {
          DecisionServiceGrpc.getReportMethod = getReportMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.ReportRequest, dev.writ.v1.ReportResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Report"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ReportRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ReportResponse.getDefaultInstance()))
              .setSchemaDescriptor(new DecisionServiceMethodDescriptorSupplier("Report"))
              .build();
        }
      }
    }
    return getReportMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.GetStatusRequest,
      dev.writ.v1.GetStatusResponse> getGetStatusMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "GetStatus",
      requestType = dev.writ.v1.GetStatusRequest.class,
      responseType = dev.writ.v1.GetStatusResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.GetStatusRequest,
      dev.writ.v1.GetStatusResponse> getGetStatusMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.GetStatusRequest, dev.writ.v1.GetStatusResponse> getGetStatusMethod;
    if ((getGetStatusMethod = DecisionServiceGrpc.getGetStatusMethod) == null) {
      synchronized (DecisionServiceGrpc.class) {
        if ((getGetStatusMethod = DecisionServiceGrpc.getGetStatusMethod) == null) {
          DecisionServiceGrpc.getGetStatusMethod = getGetStatusMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.GetStatusRequest, dev.writ.v1.GetStatusResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "GetStatus"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetStatusRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetStatusResponse.getDefaultInstance()))
              .setSchemaDescriptor(new DecisionServiceMethodDescriptorSupplier("GetStatus"))
              .build();
        }
      }
    }
    return getGetStatusMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.WithdrawRequest,
      dev.writ.v1.WithdrawResponse> getWithdrawMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Withdraw",
      requestType = dev.writ.v1.WithdrawRequest.class,
      responseType = dev.writ.v1.WithdrawResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.WithdrawRequest,
      dev.writ.v1.WithdrawResponse> getWithdrawMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.WithdrawRequest, dev.writ.v1.WithdrawResponse> getWithdrawMethod;
    if ((getWithdrawMethod = DecisionServiceGrpc.getWithdrawMethod) == null) {
      synchronized (DecisionServiceGrpc.class) {
        if ((getWithdrawMethod = DecisionServiceGrpc.getWithdrawMethod) == null) {
          DecisionServiceGrpc.getWithdrawMethod = getWithdrawMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.WithdrawRequest, dev.writ.v1.WithdrawResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Withdraw"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.WithdrawRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.WithdrawResponse.getDefaultInstance()))
              .setSchemaDescriptor(new DecisionServiceMethodDescriptorSupplier("Withdraw"))
              .build();
        }
      }
    }
    return getWithdrawMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.ReleaseRequest,
      dev.writ.v1.ReleaseResponse> getReleaseMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "Release",
      requestType = dev.writ.v1.ReleaseRequest.class,
      responseType = dev.writ.v1.ReleaseResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.ReleaseRequest,
      dev.writ.v1.ReleaseResponse> getReleaseMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.ReleaseRequest, dev.writ.v1.ReleaseResponse> getReleaseMethod;
    if ((getReleaseMethod = DecisionServiceGrpc.getReleaseMethod) == null) {
      synchronized (DecisionServiceGrpc.class) {
        if ((getReleaseMethod = DecisionServiceGrpc.getReleaseMethod) == null) {
          DecisionServiceGrpc.getReleaseMethod = getReleaseMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.ReleaseRequest, dev.writ.v1.ReleaseResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "Release"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ReleaseRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.ReleaseResponse.getDefaultInstance()))
              .setSchemaDescriptor(new DecisionServiceMethodDescriptorSupplier("Release"))
              .build();
        }
      }
    }
    return getReleaseMethod;
  }

  private static volatile io.grpc.MethodDescriptor<dev.writ.v1.GetKeysRequest,
      dev.writ.v1.GetKeysResponse> getGetKeysMethod;

  @io.grpc.stub.annotations.RpcMethod(
      fullMethodName = SERVICE_NAME + '/' + "GetKeys",
      requestType = dev.writ.v1.GetKeysRequest.class,
      responseType = dev.writ.v1.GetKeysResponse.class,
      methodType = io.grpc.MethodDescriptor.MethodType.UNARY)
  public static io.grpc.MethodDescriptor<dev.writ.v1.GetKeysRequest,
      dev.writ.v1.GetKeysResponse> getGetKeysMethod() {
    io.grpc.MethodDescriptor<dev.writ.v1.GetKeysRequest, dev.writ.v1.GetKeysResponse> getGetKeysMethod;
    if ((getGetKeysMethod = DecisionServiceGrpc.getGetKeysMethod) == null) {
      synchronized (DecisionServiceGrpc.class) {
        if ((getGetKeysMethod = DecisionServiceGrpc.getGetKeysMethod) == null) {
          DecisionServiceGrpc.getGetKeysMethod = getGetKeysMethod =
              io.grpc.MethodDescriptor.<dev.writ.v1.GetKeysRequest, dev.writ.v1.GetKeysResponse>newBuilder()
              .setType(io.grpc.MethodDescriptor.MethodType.UNARY)
              .setFullMethodName(generateFullMethodName(SERVICE_NAME, "GetKeys"))
              .setSampledToLocalTracing(true)
              .setRequestMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetKeysRequest.getDefaultInstance()))
              .setResponseMarshaller(io.grpc.protobuf.ProtoUtils.marshaller(
                  dev.writ.v1.GetKeysResponse.getDefaultInstance()))
              .setSchemaDescriptor(new DecisionServiceMethodDescriptorSupplier("GetKeys"))
              .build();
        }
      }
    }
    return getGetKeysMethod;
  }

  /**
   * Creates a new async stub that supports all call types for the service
   */
  public static DecisionServiceStub newStub(io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<DecisionServiceStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<DecisionServiceStub>() {
        @java.lang.Override
        public DecisionServiceStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new DecisionServiceStub(channel, callOptions);
        }
      };
    return DecisionServiceStub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports all types of calls on the service
   */
  public static DecisionServiceBlockingV2Stub newBlockingV2Stub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<DecisionServiceBlockingV2Stub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<DecisionServiceBlockingV2Stub>() {
        @java.lang.Override
        public DecisionServiceBlockingV2Stub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new DecisionServiceBlockingV2Stub(channel, callOptions);
        }
      };
    return DecisionServiceBlockingV2Stub.newStub(factory, channel);
  }

  /**
   * Creates a new blocking-style stub that supports unary and streaming output calls on the service
   */
  public static DecisionServiceBlockingStub newBlockingStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<DecisionServiceBlockingStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<DecisionServiceBlockingStub>() {
        @java.lang.Override
        public DecisionServiceBlockingStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new DecisionServiceBlockingStub(channel, callOptions);
        }
      };
    return DecisionServiceBlockingStub.newStub(factory, channel);
  }

  /**
   * Creates a new ListenableFuture-style stub that supports unary calls on the service
   */
  public static DecisionServiceFutureStub newFutureStub(
      io.grpc.Channel channel) {
    io.grpc.stub.AbstractStub.StubFactory<DecisionServiceFutureStub> factory =
      new io.grpc.stub.AbstractStub.StubFactory<DecisionServiceFutureStub>() {
        @java.lang.Override
        public DecisionServiceFutureStub newStub(io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
          return new DecisionServiceFutureStub(channel, callOptions);
        }
      };
    return DecisionServiceFutureStub.newStub(factory, channel);
  }

  /**
   * <pre>
   * DecisionService is for callers: the tools and back ends that build an action and obey the answer.
   * Send the key as "authorization: Bearer KEY". A bad mandate or action is an answer, not a failed call.
   * </pre>
   */
  public interface AsyncService {

    /**
     * <pre>
     * Validate lists everything that is wrong with a mandate.
     * </pre>
     */
    default void validate(dev.writ.v1.ValidateRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ValidateResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getValidateMethod(), responseObserver);
    }

    /**
     * <pre>
     * Check decides one action. It stores nothing, unless it charges a budget.
     * </pre>
     */
    default void check(dev.writ.v1.CheckRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.CheckResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getCheckMethod(), responseObserver);
    }

    /**
     * <pre>
     * CheckBatch decides up to 1,000 actions under one mandate.
     * </pre>
     */
    default void checkBatch(dev.writ.v1.CheckBatchRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.CheckBatchResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getCheckBatchMethod(), responseObserver);
    }

    /**
     * <pre>
     * Preview decides an action that cannot be undone and returns a token for it. It changes nothing.
     * </pre>
     */
    default void preview(dev.writ.v1.PreviewRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.PreviewResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getPreviewMethod(), responseObserver);
    }

    /**
     * <pre>
     * RequestApproval puts a preview in the approvers' inbox. Repeating it finds the same request.
     * </pre>
     */
    default void requestApproval(dev.writ.v1.RequestApprovalRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.RequestApprovalResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getRequestApprovalMethod(), responseObserver);
    }

    /**
     * <pre>
     * Confirm returns OK only when the tool may execute, which is once for each approval. It never
     * waits. A refusal is an error whose ErrorInfo reason also begins its message: TOKEN_INVALID,
     * ACTION_CHANGED, ALREADY_USED, EFFECTS_CHANGED, TOKEN_EXPIRED, NOW_DENIED, REJECTED or
     * APPROVAL_PENDING, whichever applies first.
     * </pre>
     */
    default void confirm(dev.writ.v1.ConfirmRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ConfirmResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getConfirmMethod(), responseObserver);
    }

    /**
     * <pre>
     * Report records how a granted execution went.
     * </pre>
     */
    default void report(dev.writ.v1.ReportRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ReportResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getReportMethod(), responseObserver);
    }

    /**
     * <pre>
     * GetStatus returns one of this caller's own requests, and can wait for it to change.
     * </pre>
     */
    default void getStatus(dev.writ.v1.GetStatusRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetStatusResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetStatusMethod(), responseObserver);
    }

    /**
     * <pre>
     * Withdraw ends one of this caller's own requests before its grant. Asking again is allowed.
     * </pre>
     */
    default void withdraw(dev.writ.v1.WithdrawRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.WithdrawResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getWithdrawMethod(), responseObserver);
    }

    /**
     * <pre>
     * Release gives a charge back to its budgets, for work that certainly did not happen. Repeating it frees nothing.
     * </pre>
     */
    default void release(dev.writ.v1.ReleaseRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ReleaseResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getReleaseMethod(), responseObserver);
    }

    /**
     * <pre>
     * GetKeys returns the keys that verify receipts and grants. It needs no key.
     * </pre>
     */
    default void getKeys(dev.writ.v1.GetKeysRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetKeysResponse> responseObserver) {
      io.grpc.stub.ServerCalls.asyncUnimplementedUnaryCall(getGetKeysMethod(), responseObserver);
    }
  }

  /**
   * Base class for the server implementation of the service DecisionService.
   * <pre>
   * DecisionService is for callers: the tools and back ends that build an action and obey the answer.
   * Send the key as "authorization: Bearer KEY". A bad mandate or action is an answer, not a failed call.
   * </pre>
   */
  public static abstract class DecisionServiceImplBase
      implements io.grpc.BindableService, AsyncService {

    @java.lang.Override public final io.grpc.ServerServiceDefinition bindService() {
      return DecisionServiceGrpc.bindService(this);
    }
  }

  /**
   * A stub to allow clients to do asynchronous rpc calls to service DecisionService.
   * <pre>
   * DecisionService is for callers: the tools and back ends that build an action and obey the answer.
   * Send the key as "authorization: Bearer KEY". A bad mandate or action is an answer, not a failed call.
   * </pre>
   */
  public static final class DecisionServiceStub
      extends io.grpc.stub.AbstractAsyncStub<DecisionServiceStub> {
    private DecisionServiceStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected DecisionServiceStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new DecisionServiceStub(channel, callOptions);
    }

    /**
     * <pre>
     * Validate lists everything that is wrong with a mandate.
     * </pre>
     */
    public void validate(dev.writ.v1.ValidateRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ValidateResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getValidateMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Check decides one action. It stores nothing, unless it charges a budget.
     * </pre>
     */
    public void check(dev.writ.v1.CheckRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.CheckResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getCheckMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * CheckBatch decides up to 1,000 actions under one mandate.
     * </pre>
     */
    public void checkBatch(dev.writ.v1.CheckBatchRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.CheckBatchResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getCheckBatchMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Preview decides an action that cannot be undone and returns a token for it. It changes nothing.
     * </pre>
     */
    public void preview(dev.writ.v1.PreviewRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.PreviewResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getPreviewMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * RequestApproval puts a preview in the approvers' inbox. Repeating it finds the same request.
     * </pre>
     */
    public void requestApproval(dev.writ.v1.RequestApprovalRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.RequestApprovalResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getRequestApprovalMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Confirm returns OK only when the tool may execute, which is once for each approval. It never
     * waits. A refusal is an error whose ErrorInfo reason also begins its message: TOKEN_INVALID,
     * ACTION_CHANGED, ALREADY_USED, EFFECTS_CHANGED, TOKEN_EXPIRED, NOW_DENIED, REJECTED or
     * APPROVAL_PENDING, whichever applies first.
     * </pre>
     */
    public void confirm(dev.writ.v1.ConfirmRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ConfirmResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getConfirmMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Report records how a granted execution went.
     * </pre>
     */
    public void report(dev.writ.v1.ReportRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ReportResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getReportMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * GetStatus returns one of this caller's own requests, and can wait for it to change.
     * </pre>
     */
    public void getStatus(dev.writ.v1.GetStatusRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetStatusResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetStatusMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Withdraw ends one of this caller's own requests before its grant. Asking again is allowed.
     * </pre>
     */
    public void withdraw(dev.writ.v1.WithdrawRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.WithdrawResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getWithdrawMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * Release gives a charge back to its budgets, for work that certainly did not happen. Repeating it frees nothing.
     * </pre>
     */
    public void release(dev.writ.v1.ReleaseRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.ReleaseResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getReleaseMethod(), getCallOptions()), request, responseObserver);
    }

    /**
     * <pre>
     * GetKeys returns the keys that verify receipts and grants. It needs no key.
     * </pre>
     */
    public void getKeys(dev.writ.v1.GetKeysRequest request,
        io.grpc.stub.StreamObserver<dev.writ.v1.GetKeysResponse> responseObserver) {
      io.grpc.stub.ClientCalls.asyncUnaryCall(
          getChannel().newCall(getGetKeysMethod(), getCallOptions()), request, responseObserver);
    }
  }

  /**
   * A stub to allow clients to do synchronous rpc calls to service DecisionService.
   * <pre>
   * DecisionService is for callers: the tools and back ends that build an action and obey the answer.
   * Send the key as "authorization: Bearer KEY". A bad mandate or action is an answer, not a failed call.
   * </pre>
   */
  public static final class DecisionServiceBlockingV2Stub
      extends io.grpc.stub.AbstractBlockingStub<DecisionServiceBlockingV2Stub> {
    private DecisionServiceBlockingV2Stub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected DecisionServiceBlockingV2Stub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new DecisionServiceBlockingV2Stub(channel, callOptions);
    }

    /**
     * <pre>
     * Validate lists everything that is wrong with a mandate.
     * </pre>
     */
    public dev.writ.v1.ValidateResponse validate(dev.writ.v1.ValidateRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getValidateMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Check decides one action. It stores nothing, unless it charges a budget.
     * </pre>
     */
    public dev.writ.v1.CheckResponse check(dev.writ.v1.CheckRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getCheckMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * CheckBatch decides up to 1,000 actions under one mandate.
     * </pre>
     */
    public dev.writ.v1.CheckBatchResponse checkBatch(dev.writ.v1.CheckBatchRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getCheckBatchMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Preview decides an action that cannot be undone and returns a token for it. It changes nothing.
     * </pre>
     */
    public dev.writ.v1.PreviewResponse preview(dev.writ.v1.PreviewRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getPreviewMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * RequestApproval puts a preview in the approvers' inbox. Repeating it finds the same request.
     * </pre>
     */
    public dev.writ.v1.RequestApprovalResponse requestApproval(dev.writ.v1.RequestApprovalRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getRequestApprovalMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Confirm returns OK only when the tool may execute, which is once for each approval. It never
     * waits. A refusal is an error whose ErrorInfo reason also begins its message: TOKEN_INVALID,
     * ACTION_CHANGED, ALREADY_USED, EFFECTS_CHANGED, TOKEN_EXPIRED, NOW_DENIED, REJECTED or
     * APPROVAL_PENDING, whichever applies first.
     * </pre>
     */
    public dev.writ.v1.ConfirmResponse confirm(dev.writ.v1.ConfirmRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getConfirmMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Report records how a granted execution went.
     * </pre>
     */
    public dev.writ.v1.ReportResponse report(dev.writ.v1.ReportRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getReportMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetStatus returns one of this caller's own requests, and can wait for it to change.
     * </pre>
     */
    public dev.writ.v1.GetStatusResponse getStatus(dev.writ.v1.GetStatusRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetStatusMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Withdraw ends one of this caller's own requests before its grant. Asking again is allowed.
     * </pre>
     */
    public dev.writ.v1.WithdrawResponse withdraw(dev.writ.v1.WithdrawRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getWithdrawMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Release gives a charge back to its budgets, for work that certainly did not happen. Repeating it frees nothing.
     * </pre>
     */
    public dev.writ.v1.ReleaseResponse release(dev.writ.v1.ReleaseRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getReleaseMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetKeys returns the keys that verify receipts and grants. It needs no key.
     * </pre>
     */
    public dev.writ.v1.GetKeysResponse getKeys(dev.writ.v1.GetKeysRequest request) throws io.grpc.StatusException {
      return io.grpc.stub.ClientCalls.blockingV2UnaryCall(
          getChannel(), getGetKeysMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do limited synchronous rpc calls to service DecisionService.
   * <pre>
   * DecisionService is for callers: the tools and back ends that build an action and obey the answer.
   * Send the key as "authorization: Bearer KEY". A bad mandate or action is an answer, not a failed call.
   * </pre>
   */
  public static final class DecisionServiceBlockingStub
      extends io.grpc.stub.AbstractBlockingStub<DecisionServiceBlockingStub> {
    private DecisionServiceBlockingStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected DecisionServiceBlockingStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new DecisionServiceBlockingStub(channel, callOptions);
    }

    /**
     * <pre>
     * Validate lists everything that is wrong with a mandate.
     * </pre>
     */
    public dev.writ.v1.ValidateResponse validate(dev.writ.v1.ValidateRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getValidateMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Check decides one action. It stores nothing, unless it charges a budget.
     * </pre>
     */
    public dev.writ.v1.CheckResponse check(dev.writ.v1.CheckRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getCheckMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * CheckBatch decides up to 1,000 actions under one mandate.
     * </pre>
     */
    public dev.writ.v1.CheckBatchResponse checkBatch(dev.writ.v1.CheckBatchRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getCheckBatchMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Preview decides an action that cannot be undone and returns a token for it. It changes nothing.
     * </pre>
     */
    public dev.writ.v1.PreviewResponse preview(dev.writ.v1.PreviewRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getPreviewMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * RequestApproval puts a preview in the approvers' inbox. Repeating it finds the same request.
     * </pre>
     */
    public dev.writ.v1.RequestApprovalResponse requestApproval(dev.writ.v1.RequestApprovalRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getRequestApprovalMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Confirm returns OK only when the tool may execute, which is once for each approval. It never
     * waits. A refusal is an error whose ErrorInfo reason also begins its message: TOKEN_INVALID,
     * ACTION_CHANGED, ALREADY_USED, EFFECTS_CHANGED, TOKEN_EXPIRED, NOW_DENIED, REJECTED or
     * APPROVAL_PENDING, whichever applies first.
     * </pre>
     */
    public dev.writ.v1.ConfirmResponse confirm(dev.writ.v1.ConfirmRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getConfirmMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Report records how a granted execution went.
     * </pre>
     */
    public dev.writ.v1.ReportResponse report(dev.writ.v1.ReportRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getReportMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetStatus returns one of this caller's own requests, and can wait for it to change.
     * </pre>
     */
    public dev.writ.v1.GetStatusResponse getStatus(dev.writ.v1.GetStatusRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetStatusMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Withdraw ends one of this caller's own requests before its grant. Asking again is allowed.
     * </pre>
     */
    public dev.writ.v1.WithdrawResponse withdraw(dev.writ.v1.WithdrawRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getWithdrawMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * Release gives a charge back to its budgets, for work that certainly did not happen. Repeating it frees nothing.
     * </pre>
     */
    public dev.writ.v1.ReleaseResponse release(dev.writ.v1.ReleaseRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getReleaseMethod(), getCallOptions(), request);
    }

    /**
     * <pre>
     * GetKeys returns the keys that verify receipts and grants. It needs no key.
     * </pre>
     */
    public dev.writ.v1.GetKeysResponse getKeys(dev.writ.v1.GetKeysRequest request) {
      return io.grpc.stub.ClientCalls.blockingUnaryCall(
          getChannel(), getGetKeysMethod(), getCallOptions(), request);
    }
  }

  /**
   * A stub to allow clients to do ListenableFuture-style rpc calls to service DecisionService.
   * <pre>
   * DecisionService is for callers: the tools and back ends that build an action and obey the answer.
   * Send the key as "authorization: Bearer KEY". A bad mandate or action is an answer, not a failed call.
   * </pre>
   */
  public static final class DecisionServiceFutureStub
      extends io.grpc.stub.AbstractFutureStub<DecisionServiceFutureStub> {
    private DecisionServiceFutureStub(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      super(channel, callOptions);
    }

    @java.lang.Override
    protected DecisionServiceFutureStub build(
        io.grpc.Channel channel, io.grpc.CallOptions callOptions) {
      return new DecisionServiceFutureStub(channel, callOptions);
    }

    /**
     * <pre>
     * Validate lists everything that is wrong with a mandate.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.ValidateResponse> validate(
        dev.writ.v1.ValidateRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getValidateMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Check decides one action. It stores nothing, unless it charges a budget.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.CheckResponse> check(
        dev.writ.v1.CheckRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getCheckMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * CheckBatch decides up to 1,000 actions under one mandate.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.CheckBatchResponse> checkBatch(
        dev.writ.v1.CheckBatchRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getCheckBatchMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Preview decides an action that cannot be undone and returns a token for it. It changes nothing.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.PreviewResponse> preview(
        dev.writ.v1.PreviewRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getPreviewMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * RequestApproval puts a preview in the approvers' inbox. Repeating it finds the same request.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.RequestApprovalResponse> requestApproval(
        dev.writ.v1.RequestApprovalRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getRequestApprovalMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Confirm returns OK only when the tool may execute, which is once for each approval. It never
     * waits. A refusal is an error whose ErrorInfo reason also begins its message: TOKEN_INVALID,
     * ACTION_CHANGED, ALREADY_USED, EFFECTS_CHANGED, TOKEN_EXPIRED, NOW_DENIED, REJECTED or
     * APPROVAL_PENDING, whichever applies first.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.ConfirmResponse> confirm(
        dev.writ.v1.ConfirmRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getConfirmMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Report records how a granted execution went.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.ReportResponse> report(
        dev.writ.v1.ReportRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getReportMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * GetStatus returns one of this caller's own requests, and can wait for it to change.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.GetStatusResponse> getStatus(
        dev.writ.v1.GetStatusRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetStatusMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Withdraw ends one of this caller's own requests before its grant. Asking again is allowed.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.WithdrawResponse> withdraw(
        dev.writ.v1.WithdrawRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getWithdrawMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * Release gives a charge back to its budgets, for work that certainly did not happen. Repeating it frees nothing.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.ReleaseResponse> release(
        dev.writ.v1.ReleaseRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getReleaseMethod(), getCallOptions()), request);
    }

    /**
     * <pre>
     * GetKeys returns the keys that verify receipts and grants. It needs no key.
     * </pre>
     */
    public com.google.common.util.concurrent.ListenableFuture<dev.writ.v1.GetKeysResponse> getKeys(
        dev.writ.v1.GetKeysRequest request) {
      return io.grpc.stub.ClientCalls.futureUnaryCall(
          getChannel().newCall(getGetKeysMethod(), getCallOptions()), request);
    }
  }

  private static final int METHODID_VALIDATE = 0;
  private static final int METHODID_CHECK = 1;
  private static final int METHODID_CHECK_BATCH = 2;
  private static final int METHODID_PREVIEW = 3;
  private static final int METHODID_REQUEST_APPROVAL = 4;
  private static final int METHODID_CONFIRM = 5;
  private static final int METHODID_REPORT = 6;
  private static final int METHODID_GET_STATUS = 7;
  private static final int METHODID_WITHDRAW = 8;
  private static final int METHODID_RELEASE = 9;
  private static final int METHODID_GET_KEYS = 10;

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
        case METHODID_VALIDATE:
          serviceImpl.validate((dev.writ.v1.ValidateRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.ValidateResponse>) responseObserver);
          break;
        case METHODID_CHECK:
          serviceImpl.check((dev.writ.v1.CheckRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.CheckResponse>) responseObserver);
          break;
        case METHODID_CHECK_BATCH:
          serviceImpl.checkBatch((dev.writ.v1.CheckBatchRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.CheckBatchResponse>) responseObserver);
          break;
        case METHODID_PREVIEW:
          serviceImpl.preview((dev.writ.v1.PreviewRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.PreviewResponse>) responseObserver);
          break;
        case METHODID_REQUEST_APPROVAL:
          serviceImpl.requestApproval((dev.writ.v1.RequestApprovalRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.RequestApprovalResponse>) responseObserver);
          break;
        case METHODID_CONFIRM:
          serviceImpl.confirm((dev.writ.v1.ConfirmRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.ConfirmResponse>) responseObserver);
          break;
        case METHODID_REPORT:
          serviceImpl.report((dev.writ.v1.ReportRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.ReportResponse>) responseObserver);
          break;
        case METHODID_GET_STATUS:
          serviceImpl.getStatus((dev.writ.v1.GetStatusRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.GetStatusResponse>) responseObserver);
          break;
        case METHODID_WITHDRAW:
          serviceImpl.withdraw((dev.writ.v1.WithdrawRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.WithdrawResponse>) responseObserver);
          break;
        case METHODID_RELEASE:
          serviceImpl.release((dev.writ.v1.ReleaseRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.ReleaseResponse>) responseObserver);
          break;
        case METHODID_GET_KEYS:
          serviceImpl.getKeys((dev.writ.v1.GetKeysRequest) request,
              (io.grpc.stub.StreamObserver<dev.writ.v1.GetKeysResponse>) responseObserver);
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
          getValidateMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.ValidateRequest,
              dev.writ.v1.ValidateResponse>(
                service, METHODID_VALIDATE)))
        .addMethod(
          getCheckMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.CheckRequest,
              dev.writ.v1.CheckResponse>(
                service, METHODID_CHECK)))
        .addMethod(
          getCheckBatchMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.CheckBatchRequest,
              dev.writ.v1.CheckBatchResponse>(
                service, METHODID_CHECK_BATCH)))
        .addMethod(
          getPreviewMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.PreviewRequest,
              dev.writ.v1.PreviewResponse>(
                service, METHODID_PREVIEW)))
        .addMethod(
          getRequestApprovalMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.RequestApprovalRequest,
              dev.writ.v1.RequestApprovalResponse>(
                service, METHODID_REQUEST_APPROVAL)))
        .addMethod(
          getConfirmMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.ConfirmRequest,
              dev.writ.v1.ConfirmResponse>(
                service, METHODID_CONFIRM)))
        .addMethod(
          getReportMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.ReportRequest,
              dev.writ.v1.ReportResponse>(
                service, METHODID_REPORT)))
        .addMethod(
          getGetStatusMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.GetStatusRequest,
              dev.writ.v1.GetStatusResponse>(
                service, METHODID_GET_STATUS)))
        .addMethod(
          getWithdrawMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.WithdrawRequest,
              dev.writ.v1.WithdrawResponse>(
                service, METHODID_WITHDRAW)))
        .addMethod(
          getReleaseMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.ReleaseRequest,
              dev.writ.v1.ReleaseResponse>(
                service, METHODID_RELEASE)))
        .addMethod(
          getGetKeysMethod(),
          io.grpc.stub.ServerCalls.asyncUnaryCall(
            new MethodHandlers<
              dev.writ.v1.GetKeysRequest,
              dev.writ.v1.GetKeysResponse>(
                service, METHODID_GET_KEYS)))
        .build();
  }

  private static abstract class DecisionServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoFileDescriptorSupplier, io.grpc.protobuf.ProtoServiceDescriptorSupplier {
    DecisionServiceBaseDescriptorSupplier() {}

    @java.lang.Override
    public com.google.protobuf.Descriptors.FileDescriptor getFileDescriptor() {
      return dev.writ.v1.DecisionServiceOuterClass.getDescriptor();
    }

    @java.lang.Override
    public com.google.protobuf.Descriptors.ServiceDescriptor getServiceDescriptor() {
      return getFileDescriptor().findServiceByName("DecisionService");
    }
  }

  private static final class DecisionServiceFileDescriptorSupplier
      extends DecisionServiceBaseDescriptorSupplier {
    DecisionServiceFileDescriptorSupplier() {}
  }

  private static final class DecisionServiceMethodDescriptorSupplier
      extends DecisionServiceBaseDescriptorSupplier
      implements io.grpc.protobuf.ProtoMethodDescriptorSupplier {
    private final java.lang.String methodName;

    DecisionServiceMethodDescriptorSupplier(java.lang.String methodName) {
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
      synchronized (DecisionServiceGrpc.class) {
        result = serviceDescriptor;
        if (result == null) {
          serviceDescriptor = result = io.grpc.ServiceDescriptor.newBuilder(SERVICE_NAME)
              .setSchemaDescriptor(new DecisionServiceFileDescriptorSupplier())
              .addMethod(getValidateMethod())
              .addMethod(getCheckMethod())
              .addMethod(getCheckBatchMethod())
              .addMethod(getPreviewMethod())
              .addMethod(getRequestApprovalMethod())
              .addMethod(getConfirmMethod())
              .addMethod(getReportMethod())
              .addMethod(getGetStatusMethod())
              .addMethod(getWithdrawMethod())
              .addMethod(getReleaseMethod())
              .addMethod(getGetKeysMethod())
              .build();
        }
      }
    }
    return result;
  }
}
