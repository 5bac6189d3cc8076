import { type AnyAction, type Effects, readAction, readEffects } from "./action.js";
import { Unverified } from "./errors.js";
import { canonicalJson, readObject, refuseRest } from "./json.js";
import { type Key, readKeys, signedBy } from "./keys.js";
import { rootSignedBy, sharedType } from "./shared.js";

/** What a receipt and a grant share. Both are plain JSON, to be passed on with JSON.stringify. */
interface Signed {
  kid: string;
  action_digest: string;
  mandate_digest: string;
  mandate_ref: string;
  issued_at: string;
  not_after: string;
  signature: string;
}

/** A signed decision. It involves no person. */
export interface Receipt extends Signed {
  type: "hanria-receipt-v1" | "writ-shared-receipt-v1";
  outcome: "permit" | "deny" | "escalate";
  clause?: string;
  /** Only a shared receipt has a salt, and a path unless it was signed alone. */
  salt?: string;
  path?: string;
}

/** Signed proof that a person approved one execution. */
export interface Grant extends Signed {
  type: "writ-grant-v1";
  request_id: string;
  caller: string;
  effects_digest: string;
  approvers: string[];
}

export interface VerifierOptions {
  keys: readonly Key[];
  /** The mandate that has to have decided. Give this, mandateDigest or both. */
  mandateId?: string;
  mandateDigest?: string;
  /** Also accepts a receipt under an inline mandate. Anyone can give one any id, so this needs mandateDigest. */
  allowInline?: boolean;
  /** Refuses every receipt, since a permit involves no person. */
  grantOnly?: boolean;
  now?: () => Date;
}

/**
 * Checks receipts and grants offline, given as objects or as JSON text. Each method returns what it
 * verified, or throws. It does not know what it has seen before, so a back end that must act only
 * once keeps each grant's request_id until the grant lapses.
 */
export class Verifier {
  readonly #trust: VerifierOptions;

  constructor(options: VerifierOptions) {
    this.#trust = readTrust(options);
  }

  /** Accepts only a live permit for this action under the verifier's mandate. */
  receipt(receipt: unknown, action: AnyAction): Receipt {
    return verifyReceipt(this.#trust, receipt, readAction(action).digest, "permit");
  }

  /** Accepts only a live grant for this action and these effects. Pass null to accept any effects. */
  grant(grant: unknown, action: AnyAction, effects: Effects | null): Grant {
    return verifyGrant(this.#trust, grant, readAction(action).digest, effects === null ? null : readEffects(effects).digest);
  }
}

function readTrust({ keys, mandateId, mandateDigest, allowInline, grantOnly, now, ...rest }: VerifierOptions): VerifierOptions {
  refuseRest(rest, "VerifierOptions");
  if (!mandateId && !mandateDigest) throw new TypeError("name the mandate to verify against, by its id or its digest");
  if (allowInline && !mandateDigest) {
    throw new TypeError("accepting inline receipts needs the mandate's digest, since an inline mandate can claim any id");
  }
  return { keys: readKeys(keys), mandateId, mandateDigest, allowInline, grantOnly, now };
}

export function verifyReceipt(trust: VerifierOptions, given: unknown, actionDigest: string, outcome: string): Receipt {
  if (trust.grantOnly) throw new Unverified("only a grant is accepted, since a receipt involves no person");
  const receipt = verifySigned<Receipt>(trust, given, ["hanria-receipt-v1", sharedType], actionDigest);
  if (receipt.outcome !== outcome) throw new Unverified(`the receipt says ${receipt.outcome}, not ${outcome}`);
  return receipt;
}

export function verifyGrant(trust: VerifierOptions, given: unknown, actionDigest: string, effectsDigest: string | null): Grant {
  // No inline mandate ever leads to a grant.
  const grant = verifySigned<Grant>({ ...trust, allowInline: false }, given, ["writ-grant-v1"], actionDigest);
  if (effectsDigest !== null && grant.effects_digest !== effectsDigest) throw new Unverified("it approves other effects");
  return grant;
}

function verifySigned<T extends Receipt | Grant>(trust: VerifierOptions, given: unknown, types: T["type"][], actionDigest: string): T {
  const { signature, ...fields } = readObject(given, "a receipt or a grant");
  const type = types.find((known) => known === fields.type);
  if (!type) throw new Unverified(`its type is not ${types.join(" or ")}`);
  const keys = trust.keys.filter((key) => key.kid === fields.kid);
  if (keys.length === 0) throw new Unverified("it is signed with a key that is not among the trusted keys");
  if (!keys.every(({ scope }) => scope === "operator" || (scope === "inline" && trust.allowInline === true))) {
    throw new Unverified("it is not signed with an operator's key: anyone can write an inline mandate");
  }
  const holds = (key: Key): boolean =>
    type === sharedType ? rootSignedBy(key, fields, signature) : signedBy(key, `${type}\n${canonicalJson(fields)}`, signature);
  if (!keys.some(holds)) {
    throw new Unverified("its signature does not match: it was changed, or signed with another key");
  }

  // The signature covers every field that is present, so from here on the shape is the signer's.
  const signed = { ...fields, signature } as unknown as T;
  if (signed.action_digest !== actionDigest) throw new Unverified("it is for another action");
  if (trust.mandateId !== undefined && signed.mandate_ref !== trust.mandateId) throw new Unverified("it is under another mandate");
  if (trust.mandateDigest !== undefined && signed.mandate_digest !== trust.mandateDigest) {
    throw new Unverified("it is under a mandate with another digest");
  }
  // Written so that a time that cannot be read counts as expired.
  const live = (trust.now?.() ?? new Date()).getTime() < Date.parse(signed.not_after);
  if (!live) throw new Unverified(`it expired at ${signed.not_after}`);
  return signed;
}
