import { equal } from '../../core/json/json.ts';
import { texts } from '../../core/json/view.ts';
import { EARLIER_CERTIFICATES, PUBLIC_CERTIFICATES } from '../../core/kube/certificates.ts';
import { qualifiedName, type KubeObject } from '../../core/kube/object.ts';

const KEPT = 3;

type Entry = { readonly secret: KubeObject; readonly chains: string[][]; readonly withHistory: KubeObject };

/** A Pod serves a certificate for a while after it is replaced, and nothing in the cluster tells which one that was. */
export class CertificateHistory {
  readonly #entries = new Map<string, Entry>();

  /** Gives the Secret with the chains that it was seen to hold before, the newest first. */
  note(secret: KubeObject): KubeObject {
    const key = qualifiedName(secret.metadata);
    const known = this.#entries.get(key);
    if (known?.secret === secret) return known.withHistory;
    const chain = [...texts(secret[PUBLIC_CERTIFICATES])];
    if (chain.length === 0) return secret;
    const earlier = (known?.chains ?? []).filter((other) => !equal(other, chain)).slice(0, KEPT);
    const withHistory = earlier.length > 0 ? { ...secret, [EARLIER_CERTIFICATES]: earlier } : secret;
    this.#entries.set(key, { secret, chains: [chain, ...earlier], withHistory });
    return withHistory;
  }
}
