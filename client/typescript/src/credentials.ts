import { existsSync, readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { getSystemErrorMap } from "node:util";

import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";

import { asError } from "./errors.js";

/** How long a file may be empty or missing while it is written again. */
const renewalMs = 500;
const pollMs = 10;
const maxFileBytes = 64 << 10;
/** Headers would refuse such a secret too, but with the secret in its message. */
const stray = /[^!-~]/;
const strayMessage = "holds a space or a character that no key has: copy it again";

/** Gives each call the principal's key. */
export function bearer(given: string | undefined, keyFile: string | undefined): Interceptor {
  const key = (given ?? process.env.WRIT_KEY ?? "").trim();
  const path = keyFile || (given === undefined && !key ? process.env.WRIT_KEY_FILE : undefined);
  const file = path ? new KeyFile(path) : undefined;
  if (!file && stray.test(key)) throw new TypeError(`the key ${strayMessage}`);
  return (next) => async (request) => {
    while (file?.renewing() && !request.signal.aborted) await sleep(pollMs);
    const current = file?.key ?? key;
    if (current) request.header.set("authorization", `Bearer ${current}`);
    return next(request);
  };
}

/** The headers of one call that is for a user. */
export function userHeaders(userToken: string | undefined): Record<string, string> {
  const token: unknown = userToken ?? "";
  if (typeof token !== "string" || stray.test(token.trim())) {
    throw new ConnectError("the user's token must be ASCII text with no spaces", Code.Unauthenticated);
  }
  return token.trim() ? { "writ-user-token": token.trim() } : {};
}

/** A file that holds a key or a workload's token, and may be renewed at any time. */
class KeyFile {
  /** The last key that was read. Whether it is still good is for the server to say. */
  key = "";
  readonly #path: string;
  #failing: number | undefined;
  #fault = "";

  constructor(path: string) {
    this.#path = resolve(path); // The program may change its directory.
    // A constructor cannot await.
    while (this.renewing()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pollMs);
    if (this.key) return;
    if (/^(writ_|eyJ)/.test(path) && !existsSync(path)) {
      throw new TypeError("the key file's name looks like a key or a token: give the name of a file that holds it");
    }
    throw new TypeError(`the key file ${path}: ${this.#fault}`);
  }

  /** Reads the file again. True means that it has only just stopped giving a key, so it is worth a wait. */
  renewing(): boolean {
    try {
      this.key = read(this.#path);
      this.#failing = undefined;
      return false;
    } catch (thrown) {
      const error: NodeJS.ErrnoException = asError(thrown);
      this.#fault = getSystemErrorMap().get(error.errno ?? 0)?.[1] ?? error.message;
      this.#failing ??= performance.now();
      return performance.now() - this.#failing < renewalMs;
    }
  }
}

function read(path: string): string {
  const info = statSync(path);
  // Reading a pipe could block for ever.
  if (!info.isFile() || info.size > maxFileBytes) throw new Error("it is not an ordinary file of at most 64 KiB");
  const raw = readFileSync(path);
  const encoding = { fffe: "utf-16le", feff: "utf-16be" }[raw.toString("hex", 0, 2)];
  const key = new TextDecoder(encoding).decode(raw).trim();
  if (!key) throw new Error("it holds no key");
  if (stray.test(key)) throw new Error(`it ${strayMessage}`);
  return key;
}
