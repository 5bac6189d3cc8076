package example;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.protobuf.Duration;
import dev.writ.v1.Action;
import dev.writ.v1.CheckRequest;
import dev.writ.v1.ConfirmRequest;
import dev.writ.v1.Decision;
import dev.writ.v1.DecisionServiceGrpc;
import dev.writ.v1.DecisionServiceGrpc.DecisionServiceBlockingV2Stub;
import dev.writ.v1.Effects;
import dev.writ.v1.Grant;
import dev.writ.v1.Operation;
import dev.writ.v1.Outcome;
import dev.writ.v1.Preview;
import dev.writ.v1.PreviewRequest;
import dev.writ.v1.PreviewResponse;
import dev.writ.v1.ReportRequest;
import dev.writ.v1.RequestApprovalRequest;
import dev.writ.v1.RequestedBy;
import dev.writ.v1.State;
import io.grpc.CallCredentials;
import io.grpc.ChannelCredentials;
import io.grpc.Deadline;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusException;
import io.grpc.TlsChannelCredentials;
import io.grpc.stub.MetadataUtils;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;

/**
 * Looks up a user after a Check, then deletes them in two phases, under the support starter mandate.
 * Every refusal and failure is an exception, so no path leads from one to the deletion.
 */
public final class DeleteUser {
  private static final String MANDATE = "support";
  private static final int DEADLINE_SECONDS = 10;
  private static final int WAIT_SECONDS = 300;
  private static final int SLICE_SECONDS = 10;

  /** gRPC repeats the very same message, so it keeps its attempt id: a Check is charged once, and a Confirm gets its grant. */
  private static final Map<String, ?> RETRIES = Map.of("methodConfig", List.of(Map.of(
      "name", List.of(Map.of("service", DecisionServiceGrpc.SERVICE_NAME)),
      "retryPolicy", Map.of(
          "maxAttempts", 5.0, "initialBackoff", "0.1s", "maxBackoff", "2s", "backoffMultiplier", 2.0,
          "retryableStatusCodes", List.of("UNAVAILABLE")))));

  /** Whoever is signed in to the agent. Both fields are empty if nobody is. */
  private record Requester(String name, String token) {}

  /** Sends a key, or else whatever a file holds at the time of each call, since a workload's token is renewed. */
  static final class Bearer extends CallCredentials {
    private final String file;
    private volatile String key;

    Bearer(String key, String file) {
      this.key = key;
      this.file = key.isEmpty() ? file : "";
    }

    @Override
    public void applyRequestMetadata(RequestInfo call, Executor executor, MetadataApplier applier) {
      executor.execute(() -> {
        try {
          if (!file.isEmpty()) {
            renew();
          }
          applier.apply(header("authorization", "Bearer ", key));
        } catch (StatusException e) {
          applier.fail(e.getStatus());
        }
      });
    }

    /** A file is empty or missing for a moment while it is written again. After half a second the last key stays. */
    private void renew() {
      for (int i = 0; i < 50; i++) {
        try {
          String read = Files.readString(Path.of(file)).strip();
          if (!read.isEmpty()) {
            key = read;
            return;
          }
        } catch (IOException e) {
          // Tried again below.
        }
        LockSupport.parkNanos(10_000_000);
      }
    }
  }

  private record User(String name, int version) {}

  private static final class Refused extends Exception {
    Refused(String reason) {
      super(reason);
    }

    Refused(Decision decision) {
      this(decision.getOutcome() + ": " + decision.getReason());
    }
  }

  private final Map<String, User> users = new ConcurrentHashMap<>(
      Map.of("users/42", new User("Test Customer", 7), "staff/1", new User("Test Administrator", 1)));
  private final ManagedChannel channel;
  private final DecisionServiceBlockingV2Stub stub;

  private DeleteUser(ManagedChannel channel, Bearer bearer) {
    this.channel = channel;
    stub = DecisionServiceGrpc.newBlockingV2Stub(channel).withCallCredentials(bearer);
  }

  /** A deadline runs from when it is set, so each call takes a new one. */
  private DecisionServiceBlockingV2Stub writ() {
    return stub.withDeadlineAfter(DEADLINE_SECONDS, SECONDS);
  }

  /** Stubs are immutable, so the token goes with this one call, and never with another user's. */
  private DecisionServiceBlockingV2Stub writ(Requester requester) throws StatusException {
    return requester.token().isEmpty() ? writ() : writ().withInterceptors(
        MetadataUtils.newAttachHeadersInterceptor(header("writ-user-token", "", requester.token())));
  }

  /** gRPC would drop a value that it cannot send, and log it. */
  private static Metadata header(String name, String scheme, String secret) throws StatusException {
    if (!secret.matches("[!-~]+")) {
      throw Status.UNAUTHENTICATED.withDescription("there is no readable key or token for " + name).asException();
    }
    Metadata headers = new Metadata();
    headers.put(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER), scheme + secret);
    return headers;
  }

  /** The tool writes every field, so that both phases build the same action. */
  private static Action action(String verb, String id, Requester requester) {
    RequestedBy.Builder by = RequestedBy.newBuilder().setAgent("support-agent");
    if (!requester.name().isEmpty()) {
      by.setOnBehalfOf(requester.name());
    }
    return Action.newBuilder()
        .setSchemaVersion("0.1-draft")
        .setRequestedBy(by)
        .setOperation(Operation.newBuilder().setKind("administrative").setVerb(verb).setTarget(id))
        .setJustification("The customer asked to close the account.")
        .build();
  }

  private static Effects effects(User user) {
    return Effects.newBuilder()
        .setSummary("Delete the account of " + user.name())
        .setState(Integer.toString(user.version()))
        .build();
  }

  private User find(String id) throws Refused {
    User user = users.get(id);
    if (user == null) {
      throw new Refused("there is no such user");
    }
    return user;
  }

  private User lookUp(String id, Requester requester) throws Refused, StatusException {
    Decision decision = writ(requester)
        .check(CheckRequest.newBuilder().setMandateId(MANDATE).setAction(action("get_user", id, requester))
            .setAttemptId(UUID.randomUUID().toString()).build())
        .getDecision();
    // Test for the permit: a test for the denial would let escalations and errors through.
    if (decision.getOutcome() != Outcome.OUTCOME_PERMIT) {
      throw new Refused(decision);
    }
    return find(id);
  }

  /** The first phase, which changes nothing. */
  private Preview preview(String id, Requester requester) throws Refused, StatusException {
    PreviewResponse reply = writ(requester).preview(PreviewRequest.newBuilder()
        .setMandateId(MANDATE).setAction(action("delete_user", id, requester)).setEffects(effects(find(id))).build());
    if (!reply.hasPreview()) {
      throw new Refused(reply.getDecision());
    }
    return reply.getPreview();
  }

  /** Waits for a person. Their answer is left to Confirm, which alone gives leave to execute. */
  private void ask(Preview preview) throws StatusException {
    RequestApprovalRequest request = RequestApprovalRequest.newBuilder().setPreview(preview).build();
    System.out.println("Waiting for: writ approve " + writ().requestApproval(request).getRequest().getId());
    // One long call would not notice a connection that has gone silent, and frequent pings can get a client dropped.
    RequestApprovalRequest slice = request.toBuilder().setWait(Duration.newBuilder().setSeconds(SLICE_SECONDS)).build();
    Deadline end = Deadline.after(WAIT_SECONDS, SECONDS);
    State state = State.STATE_PENDING;
    while (state == State.STATE_PENDING && !end.isExpired()) {
      try {
        state = stub.withDeadlineAfter(SLICE_SECONDS + DEADLINE_SECONDS, SECONDS)
            .requestApproval(slice).getRequest().getState();
      } catch (StatusException e) {
        if (e.getStatus().getCode() != Status.Code.DEADLINE_EXCEEDED) {
          throw e;
        }
        channel.enterIdle(); // The next call dials again.
      }
    }
  }

  /**
   * The second phase. Only the confirm token comes from the first: the effects are worked out afresh.
   * The requester's token is not sent, here or in the wait, as it may have expired.
   */
  private void confirm(String id, Requester requester, String token) throws Refused, StatusException {
    User user = find(id);
    String attempt = UUID.randomUUID().toString();
    Preview preview = Preview.newBuilder()
        .setMandateId(MANDATE).setAction(action("delete_user", id, requester)).setEffects(effects(user))
        .setConfirmToken(token).build();
    Grant grant = writ()
        .confirm(ConfirmRequest.newBuilder().setPreview(preview).setAttemptId(attempt).build())
        .getGrant();

    boolean deleted = false;
    try {
      deleted = users.remove(id, user); // Only if the user is still as approved.
    } finally {
      report(grant, attempt, deleted);
    }
    if (!deleted) {
      throw new Refused("the user changed after the approval");
    }
    System.out.println("Deleted " + id + ", approved by " + String.join(", ", grant.getApproversList()));
  }

  /** A report that fails undoes nothing, so it must not pass for a failed deletion. */
  private void report(Grant grant, String attempt, boolean succeeded) {
    try {
      writ().report(ReportRequest.newBuilder()
          .setRequestId(grant.getRequestId()).setAttemptId(attempt).setSucceeded(succeeded).build());
    } catch (StatusException e) {
      System.err.println("The outcome could not be reported: " + e.getMessage());
    }
  }

  static ManagedChannel connect() {
    String addr = System.getenv().getOrDefault("WRIT_ADDR", "127.0.0.1:50051");
    ChannelCredentials transport = addr.matches("(127\\.0\\.0\\.1|localhost|\\[::1]):\\d+")
        ? InsecureChannelCredentials.create()
        : TlsChannelCredentials.create();
    return Grpc.newChannelBuilder(addr, transport).defaultServiceConfig(RETRIES).build();
  }

  public static void main(String[] args) {
    String key = System.getenv().getOrDefault("WRIT_KEY", "").strip();
    String keyFile = System.getenv().getOrDefault("WRIT_KEY_FILE", "");
    Requester requester = new Requester(
        System.getenv().getOrDefault("USER_NAME", ""), System.getenv().getOrDefault("USER_TOKEN", "").strip());
    if (args.length != 1 || key.isEmpty() && keyFile.isEmpty()) {
      System.err.println("Set WRIT_KEY or WRIT_KEY_FILE for a caller, and name one user, such as users/42.");
      System.exit(2);
    }
    String id = args[0];
    ManagedChannel channel = connect();
    DeleteUser tool = new DeleteUser(channel, new Bearer(key, keyFile));

    int status = 1;
    try {
      System.out.println("Found " + tool.lookUp(id, requester).name());
      Preview preview = tool.preview(id, requester);
      tool.ask(preview);
      tool.confirm(id, requester, preview.getConfirmToken());
      status = 0;
    } catch (Refused | StatusException e) {
      System.err.println("Stopped: " + e.getMessage());
    } finally {
      channel.shutdownNow();
    }
    System.out.println("Users left: " + tool.users.size());
    System.exit(status);
  }
}
