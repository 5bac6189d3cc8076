package example;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.writ.v1.Action;
import dev.writ.v1.Amount;
import dev.writ.v1.BudgetUse;
import dev.writ.v1.CheckRequest;
import dev.writ.v1.Decision;
import dev.writ.v1.DecisionServiceGrpc;
import dev.writ.v1.DecisionServiceGrpc.DecisionServiceBlockingV2Stub;
import dev.writ.v1.Operation;
import dev.writ.v1.Outcome;
import dev.writ.v1.ReleaseRequest;
import dev.writ.v1.RequestedBy;
import io.grpc.ManagedChannel;
import io.grpc.StatusException;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;

/** Refunds 50 USD on each order that it is given, all at once, within the budget of the mandate "refunds". */
public final class Refund {
  private static final int DEADLINE_SECONDS = 10;

  /** Stands for a payment service, which turns down an order that it does not know before it moves any money. */
  private static boolean pay(String order) {
    return order.startsWith("orders/");
  }

  private static String refund(DecisionServiceBlockingV2Stub writ, String order) throws StatusException {
    Action action = Action.newBuilder()
        .setSchemaVersion("0.1-draft")
        .setRequestedBy(RequestedBy.newBuilder().setAgent("support-agent"))
        .setOperation(Operation.newBuilder().setKind("transaction").setVerb("refund").setTarget(order)
            .setAmount(Amount.newBuilder().setValue("50").setCurrency("USD")))
        .setJustification("The parcel never came.")
        .build();
    // With an attempt id, gRPC's retries are charged once.
    Decision decision = writ.withDeadlineAfter(DEADLINE_SECONDS, SECONDS).check(CheckRequest.newBuilder()
        .setMandateId("refunds").setAction(action).setAttemptId(UUID.randomUUID().toString()).build()).getDecision();
    if (decision.getOutcome() != Outcome.OUTCOME_PERMIT) {
      return "Refused " + order + " (" + decision.getCode() + "): " + decision.getReason();
    }
    // Only a certain no is given back. After a timeout, the money may have moved.
    if (!pay(order)) {
      if (!decision.getChargeId().isEmpty()) {
        writ.withDeadlineAfter(DEADLINE_SECONDS, SECONDS)
            .release(ReleaseRequest.newBuilder().setChargeId(decision.getChargeId()).build());
      }
      return "Not paid: " + order;
    }
    StringBuilder said = new StringBuilder("Refunded " + order);
    for (BudgetUse use : decision.getBudgetsList()) {
      said.append(", ").append(use.getBudget()).append(" at ").append(use.getAfter()).append(" of ").append(use.getMax());
    }
    return said.toString();
  }

  public static void main(String[] orders) throws InterruptedException {
    ManagedChannel channel = DeleteUser.connect();
    DecisionServiceBlockingV2Stub writ = DecisionServiceGrpc.newBlockingV2Stub(channel)
        .withCallCredentials(new DeleteUser.Bearer(
            System.getenv().getOrDefault("WRIT_KEY", "").strip(), System.getenv().getOrDefault("WRIT_KEY_FILE", "")));
    List<Thread> threads = Arrays.stream(orders).map(order -> new Thread(() -> {
      try {
        System.out.println(refund(writ, order));
      } catch (StatusException e) {
        System.err.println("Stopped " + order + ": " + e.getMessage());
      }
    })).toList();
    threads.forEach(Thread::start);
    for (Thread thread : threads) {
      thread.join();
    }
    channel.shutdownNow();
  }
}
