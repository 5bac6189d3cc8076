import type { ClientHttp2Stream } from "node:http2";
import type { ConnectionOptions } from "node:tls";

import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";
import { Http2SessionManager } from "@connectrpc/connect-node";

/** The calls that are made again when silence cut them off. A check and the two phases have their own retries. */
const repeatable = ["Preview", "GetKeys"];
/** A connection that has yet to answer may still be looking up a name or shaking hands. */
const connectMs = 10_000;

/**
 * Gives up a connection that has gone silent, so that the next call dials again.
 *
 * With a patience of 3 s: a call begins at 0 s and nothing comes back. At 3 s this asks for the server's health.
 * Any answer shows that the server is only slow, or waiting for a person. If there is none by 6 s, the connection
 * is closed. That happens even if the call gave up at 1 s.
 *
 * It asks with a call and not with an HTTP/2 ping, because a server with gRPC's default policy drops a client
 * that pings more often than every five minutes.
 */
export class WatchedSessions extends Http2SessionManager {
  readonly #patienceMs: number;
  #open = 0;
  #drops = 0;
  #lastCall = 0;
  /** When the server last sent anything, or 0 if it has not since the connection was given up. */
  #heard = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(url: string, timeoutMs: number, tls: ConnectionOptions) {
    // The rare ping is for a connection that takes no new calls, which the health check cannot reach.
    super(url, { idleConnectionTimeoutMs: 60_000, pingIntervalMs: 6 * 60_000 }, tls);
    // This leaves a call a third of its time to try a new connection.
    this.#patienceMs = Math.min(Math.max(timeoutMs / 3, 1000), 10_000);
  }

  readonly repeat: Interceptor = (next) => async (request) => {
    const drops = this.#drops;
    try {
      return await next(request);
    } catch (error) {
      if (drops === this.#drops || request.signal.aborted || !repeatable.includes(request.method.name)) throw error;
      return next(request);
    }
  };

  override async request(...call: Parameters<Http2SessionManager["request"]>): Promise<ClientHttp2Stream> {
    this.#open++;
    this.#lastCall = performance.now();
    if (!this.#timer) this.#lookAfter(this.#lastCall);
    try {
      const stream = await super.request(...call);
      return stream.once("response", () => (this.#heard = performance.now())).once("close", () => this.#open--);
    } catch (error) {
      this.#open--;
      throw error;
    }
  }

  override notifyResponseByteRead(stream: ClientHttp2Stream): void {
    this.#heard = performance.now();
    super.notifyResponseByteRead(stream);
  }

  override abort(reason?: Error): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#heard = 0;
    super.abort(reason);
  }

  #lookAfter(since: number): void {
    this.#after(since + this.#patienceMs - performance.now(), () => {
      if (this.#heard > since) this.#carryOn(this.#heard);
      else this.#probe(since);
    });
  }

  #carryOn(since: number): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#open > 0 || this.#lastCall > since) this.#lookAfter(since);
  }

  #probe(since: number): void {
    const timer = this.#after(this.#heard ? this.#patienceMs : connectMs, () => {
      if (this.#heard > since) return this.#carryOn(this.#heard);
      this.#drops++;
      this.abort(new ConnectError("the connection went silent", Code.Unavailable));
    });
    const ended = (): void => {
      if (this.#timer === timer) this.#carryOn(performance.now());
    };
    const headers = { "content-type": "application/grpc", te: "trailers" };
    super.request("POST", "/grpc.health.v1.Health/Check", headers, {}).then((stream) => {
      stream.once("response", () => (this.#heard = performance.now())).on("error", ended).once("close", ended);
      stream.resume().end(new Uint8Array(5)); // gRPC's frame for an empty message
    }, ended);
  }

  /** Node runs timers before it reads sockets, so after a busy spell an answer may be there unread. */
  #after(ms: number, act: () => void): NodeJS.Timeout {
    const timer = setTimeout(() => setImmediate(() => this.#timer === timer && act()), Math.max(ms, 0)).unref();
    return (this.#timer = timer);
  }
}
