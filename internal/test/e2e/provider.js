// Runs a real OpenID provider on loopback, with a login form that asks only for a name.

import { generateKeyPairSync, sign } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const form = '<!doctype html><title>Log in</title><form method="post"><input name="login" aria-label="Name"><button>Log in</button></form>';

/**
 * Listens at once, and answers once `register` has the client's secret and address. `people` maps subjects to
 * their claims, and may be changed. 127.0.0.1 is another site than localhost, as a real issuer is.
 */
export async function startProvider(people) {
  let answer;
  const registered = new Promise((resolve) => (answer = resolve));
  const server = createServer(async (request, response) => (await registered)(request, response)).listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  /** Gives a token such as an app would have from this issuer. */
  const mint = (claims) => {
    const parts = [{ alg: "RS256" }, { iss: url, exp: Math.floor(Date.now() / 1000) + 600, ...claims }];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
  };
  const register = (secret, redirect) => {
    const provider = new Provider(url, {
      clients: [{ client_id: "writ", client_secret: secret, redirect_uris: [redirect] }],
      jwks: { keys: [privateKey.export({ format: "jwk" })] },
      cookies: { keys: [secret] },
      claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...people[sub] }) }),
      async loadExistingGrant({ oidc }) {
        const grant = new provider.Grant({ clientId: "writ", accountId: oidc.session.accountId });
        grant.addOIDCScope(oidc.params.scope);
        await grant.save();
        return grant;
      },
    });
    const handle = provider.callback();
    answer(async (request, response) => {
      if (!request.url.startsWith("/interaction/")) return handle(request, response);
      if (request.method === "GET") return response.setHeader("Content-Type", "text/html").end(form);
      const accountId = new URLSearchParams(await text(request)).get("login");
      return provider.interactionFinished(request, response, { login: { accountId } });
    });
  };
  return { url, register, mint, stop: () => server.close().closeAllConnections() };
}
