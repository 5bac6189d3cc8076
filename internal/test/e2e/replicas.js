// The parts that `make test-replicas` puts around two servers: PostgreSQL, and nginx with the manual's configuration.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { X509Certificate, createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** The folder of the proxy's certificate and key. */
const tls = process.env.WRIT_PROXY_TLS;
export const proxied = Boolean(tls);

// Debian keeps both programs off an ordinary PATH.
const versions = "/usr/lib/postgresql";
const installed = existsSync(versions) ? readdirSync(versions).map((version) => join(versions, version, "bin")) : [];
const env = { PATH: [process.env.PATH, "/usr/sbin", ...installed].join(":"), LC_ALL: "C" };

/** Holds a free port until `release`, so that a server that asks for any port is not given this one. */
async function reservePort() {
  const holder = createServer().listen(0, "127.0.0.1").unref();
  await once(holder, "listening");
  return { port: holder.address().port, release: () => new Promise((closed) => holder.close(closed)) };
}

/** Runs a program until it logs `ready`, and gives a function that ends it. */
function run(program, args, ready, options) {
  const child = spawn(program, args, { env, stdio: ["ignore", "ignore", "pipe"], ...options });
  const [ended, log] = [once(child, "close"), []];
  process.once("exit", () => child.kill("SIGINT"));
  return new Promise((started, failed) => {
    createInterface(child.stderr).on("line", (line) => {
      log.push(line);
      if (line.includes(ready)) started(() => (child.kill("SIGINT"), ended));
    });
    ended.then(() => failed(new Error(`${program} ended before it listened:\n${log.join("\n")}`)), failed);
  });
}

export async function startDatabase() {
  const [cwd, password] = [mkdtempSync(join(tmpdir(), "writ-e2e-postgres-")), randomUUID()];
  // PostgreSQL refuses to run as root.
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"]));
  const owner = process.getuid() === 0 ? { uid: id("-u"), gid: id("-g") } : {};
  if (owner.uid) chownSync(cwd, owner.uid, owner.gid);
  writeFileSync(join(cwd, "password"), password);
  execFileSync("initdb", ["-D", "data", "-U", "writ", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync"],
    { env, cwd, ...owner });
  const { port, release } = await reservePort();
  await release();
  const end = await run("postgres", ["-D", "data", "-h", "127.0.0.1", "-p", port, "-k", ""], "ready to accept", { cwd, ...owner });
  return {
    url: `postgres://writ:${password}@127.0.0.1:${port}/postgres?sslmode=disable`,
    stop: () => end().finally(() => rmSync(cwd, { recursive: true })),
  };
}

/** Has its address at once, and listens once `serve` has the replicas'. `stop` fails unless each of them answered a page. */
export async function startProxy(dir) {
  const { port, release } = await reservePort();
  let [end, replicas] = [null, []];
  return {
    url: `https://localhost:${port}`,
    async serve(addresses) {
      replicas = addresses;
      let site = readFileSync(join(import.meta.dirname, "../../../docs/deploy/nginx.conf"), "utf8");
      for (const [example, actual] of [
        ["10.0.0.1:8750", replicas[0]], ["10.0.0.2:8750", replicas[1]], ["listen 443", `listen 127.0.0.1:${port}`], ["/etc/writ", tls],
      ]) {
        assert.ok(site.includes(example), `nginx.conf has no ${example}`);
        site = site.replaceAll(example, actual);
      }
      writeFileSync(join(dir, "nginx.conf"), `
        daemon off; master_process off; pid nginx.pid; error_log stderr notice;
        events {}
        http {
          ${["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path temp;`).join(" ")}
          log_format answers "$upstream_addr $status $uri";
          access_log access.log answers;
          ${site}
        }`);
      await release();
      // It has bound its port by the time that it logs its limits.
      end = await run("nginx", ["-p", dir, "-c", "nginx.conf", "-e", "stderr"], "getrlimit");
    },
    async stop() {
      if (!end) return;
      await end();
      const log = readFileSync(join(dir, "access.log"), "utf8");
      for (const replica of replicas) assert.ok(log.includes(`${replica} 200 /approvals/api/`), `${replica} answered no page`);
    },
  };
}

/** Chromium's flag to trust that one key. It offers no passkeys on a page whose certificate error was only waved through. */
export function trustProxy() {
  const key = new X509Certificate(readFileSync(join(tls, "tls.crt"))).publicKey.export({ type: "spki", format: "der" });
  return `--ignore-certificate-errors-spki-list=${createHash("sha256").update(key).digest("base64")}`;
}
