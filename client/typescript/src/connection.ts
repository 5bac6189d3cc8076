import { BlockList, isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { ConnectionOptions } from "node:tls";

import { Code, ConnectError, type Interceptor, type Transport } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";

import { bearer } from "./credentials.js";
import { refuseRest } from "./json.js";
import { WatchedSessions } from "./silence.js";

export interface ConnectionConfig {
  /** HOST:PORT. The default is $WRIT_ADDR, or else 127.0.0.1:50051. */
  addr?: string;
  /** The principal's key. The default is $WRIT_KEY. */
  key?: string;
  /**
   * Holds the key or a workload's token, and takes precedence over `key`. It is read for each call, so it
   * may be renewed at any time. With neither a file nor a key, it is $WRIT_KEY_FILE.
   */
  keyFile?: string;
  /**
   * A private CA or a client certificate. It turns TLS on for loopback too. Without it, loopback is
   * reached in plain text and any other address by TLS with Node's CAs.
   */
  tls?: ConnectionOptions;
  /** Plain text to any address. Whoever is on the network can then read the key and tokens. */
  insecure?: boolean;
  /** The limit on each call, apart from the time spent waiting for a person. The default is 10,000. */
  timeoutMs?: number;
}

export interface Connection {
  transport: Transport;
  timeoutMs: number;
  close(): void;
}

/** Past this, Node's timers fire at once. */
export const maxTimerMs = 2 ** 31 - 1;

const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

export function connect({ addr, key, keyFile, tls, insecure, timeoutMs = 10_000, ...rest }: ConnectionConfig): Connection {
  refuseRest(rest, "Config");
  if (!Number.isInteger(timeoutMs) || timeoutMs < 1 || timeoutMs > maxTimerMs) {
    throw new RangeError(`timeoutMs must be a whole number from 1 to ${maxTimerMs}`);
  }
  const baseUrl = serverUrl({ addr, tls, insecure });
  const sessionManager = new WatchedSessions(baseUrl, timeoutMs, { rejectUnauthorized: true, ...tls });
  const interceptors = [bearer(key, keyFile), repeatCheck, sessionManager.repeat];
  const transport = createGrpcTransport({ baseUrl, sessionManager, interceptors, defaultTimeoutMs: timeoutMs, readMaxBytes: 64 << 20 });
  return { transport, timeoutMs, close: () => sessionManager.abort() };
}

/** Decides between plain text and TLS. It looks up no name, so DNS cannot mislead it. */
export function serverUrl({ addr, tls, insecure }: ConnectionConfig): string {
  if (insecure && tls) throw new TypeError("both TLS and insecure plain text were asked for: choose one");
  const hostPort = addr || process.env.WRIT_ADDR || "127.0.0.1:50051";
  if (!/^[^\s/\\@?#]+:\d+$/.test(hostPort) || !URL.canParse(`http://${hostPort}`)) {
    throw new TypeError("the server's address must be HOST:PORT, such as 127.0.0.1:50051, and not a URL");
  }
  const host = new URL(`http://${hostPort}`).hostname.replace(/^\[|\]$/g, "");
  const local = host === "localhost" || loopback.check(host, isIPv6(host) ? "ipv6" : "ipv4");
  return `${!tls && (local || insecure === true) ? "http" : "https"}://${hostPort}`;
}

const retries = 5;
const firstPauseMs = 100;
/** Connect reports a broken connection as any of these, according to when it broke. */
const lost = [Code.Unavailable, Code.DeadlineExceeded, Code.Aborted, Code.Canceled, Code.Internal];

/** They are few, since a tool waits for them before it learns that a server is down. */
const checkRetries = 3;

/** Repeats a check within its deadline, if it has the attempt id that keeps it from being charged twice. */
const repeatCheck: Interceptor = (next) => async (request) => {
  const safe = request.method.name === "Check" && "attemptId" in request.message && request.message.attemptId;
  for (let attempt = 0; ; attempt++) {
    try {
      return await next(request);
    } catch (error) {
      if (!safe || attempt === checkRetries || !lost.includes(ConnectError.from(error).code)) throw error;
      await sleep(firstPauseMs << attempt, undefined, { signal: request.signal }).catch(() => undefined);
      if (request.signal.aborted) throw error;
    }
  }
};

/** Repeats a call whose reply may have been lost. The call must be safe to repeat. */
export async function retry<T>(call: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await call();
    } catch (error) {
      if (attempt === retries || !(error instanceof ConnectError) || !lost.includes(error.code)) throw error;
      await sleep(firstPauseMs << attempt, undefined, { signal });
    }
  }
}
