import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { withValue, type JsonObject } from '../../core/json/json.ts';
import { fields, number, text, withDefault } from '../../core/json/view.ts';
import { LEASE } from '../../core/kube/kinds.ts';
import { lastWrittenAt } from '../../core/kube/managed-fields.ts';
import { metadataOf } from '../../core/kube/metadata.ts';
import { controllerName, HELD_BY, INSTALLATION_LABEL } from '../../core/names.ts';
import { annotationOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { FailedError } from '../../core/problems.ts';
import { childOf, sleep } from '../../io/retry.ts';
import type { Client } from './client.ts';
import { unless } from './errors.ts';

export type LeaseOptions = {
  readonly installation: string;
  readonly namespace: string;
  /** The command that holds it, for whoever has to wait. */
  readonly role: string;
  readonly durationMs: number;
};

export class LeaseLostError extends FailedError {}

const NOT_RENEWED = 'it could not be renewed in time';

const now = (): string => new Date().toISOString().replace('Z', '000Z');
const leaseView = fields({
  spec: fields({
    holderIdentity: withDefault(text, ''),
    leaseDurationSeconds: withDefault(number, 0),
    acquireTime: text,
    renewTime: text,
  }),
});
const holderOf = (lease: KubeObject | undefined): string => leaseView(lease).spec.holderIdentity;

export const leaseRef = (installation: string, namespace: string): ObjectRef => ({
  ...LEASE,
  namespace,
  name: controllerName(installation),
});

/** As someone sees it who looks only once, and so has to trust the holder's clock. `role` outlasts a release. */
export function standingOf(
  lease: KubeObject | undefined,
  at: number,
): { holder?: string; renewedAt?: string; role?: string } {
  if (!lease) return {};
  const { holderIdentity, leaseDurationSeconds, renewTime } = leaseView(lease).spec;
  const renewed = renewTime === undefined ? lastWrittenAt(lease) : Date.parse(renewTime);
  return {
    holder: holderIdentity !== '' && at < renewed + leaseDurationSeconds * 1000 ? holderIdentity : undefined,
    renewedAt: Number.isFinite(renewed) ? new Date(renewed).toISOString().replace(/\.\d+/, '') : undefined,
    role: annotationOf(lease, HELD_BY) ?? holderIdentity.split('_')[0],
  };
}

/** Only its holder writes for an Installation. Expiry goes by our own clock, so clocks need not agree. */
export class Lease {
  readonly ref: ObjectRef;
  readonly #client: Client;
  readonly #options: LeaseOptions;
  readonly #identity: string;
  #held: KubeObject | undefined;
  #seen = { version: '', at: 0 };
  /** By two clocks, since the steady one stands still while the machine sleeps. */
  #confirmedAt = { steady: 0, wall: 0 };

  constructor(client: Client, options: LeaseOptions) {
    // Renewing and releasing go on while the rest of the work is being stopped.
    this.#client = client.until(new AbortController().signal);
    this.#options = options;
    this.#identity = `${options.role}_${hostname()}_${randomBytes(4).toString('hex')}`;
    this.ref = leaseRef(options.installation, options.namespace);
  }

  get retryMs(): number {
    return this.#options.durationMs / 8;
  }

  /** Takes or renews the Lease. Gives the other holder if there is one. */
  async claim(triesLeft = 3): Promise<string | undefined> {
    const limits = { attempts: 2, timeoutMs: this.#options.durationMs / 4 };
    const started = { steady: performance.now(), wall: Date.now() };
    const lease = this.#held ?? (await this.#client.get(this.ref, limits));
    this.#held = undefined;
    if (lease && this.#isTaken(lease)) return holderOf(lease);
    this.#held = await unless([409, 422], this.#client.put(this.#claimed(lease), limits));
    if (!this.#held && triesLeft > 0) return this.claim(triesLeft - 1);
    if (!this.#held) throw new FailedError({ message: `the Lease ${this.ref.name} keeps changing` });
    this.#confirmedAt = started;
    return undefined;
  }

  /** Runs `work` after a successful claim. Its client stops sending well before anyone else may take over. */
  async hold<T>(client: Client, work: (leader: Client) => Promise<T>): Promise<T> {
    const term = childOf(client.signal);
    const renewing = this.#renew(term);
    try {
      return await work(client.until(term.signal, () => this.#endIfExpired(term)));
    } finally {
      term.abort();
      await renewing;
      await this.#release();
    }
  }

  #leftMs(): number {
    const { steady, wall } = this.#confirmedAt;
    return (this.#options.durationMs * 2) / 3 - Math.max(performance.now() - steady, Date.now() - wall);
  }

  #lose(term: AbortController, why: string): void {
    term.abort(new LeaseLostError({ message: `lost the Lease ${this.ref.name}: ${why}` }));
  }

  /** A process that was frozen may get to its next write before it gets to its timers. */
  #endIfExpired(term: AbortController): void {
    if (this.#leftMs() <= 0) this.#lose(term, NOT_RENEWED);
  }

  async #renew(term: AbortController): Promise<void> {
    let deadline: NodeJS.Timeout | undefined;
    while (!term.signal.aborted) {
      clearTimeout(deadline);
      deadline = setTimeout(() => this.#lose(term, NOT_RENEWED), this.#leftMs());
      await sleep(this.retryMs, term.signal);
      this.#endIfExpired(term);
      if (term.signal.aborted) break;
      const other = await this.claim().catch(() => undefined);
      if (other !== undefined) this.#lose(term, `${other} holds it`);
    }
    clearTimeout(deadline);
  }

  /** Spares the next holder the wait. If that fails the Lease simply expires. */
  async #release(): Promise<void> {
    const limits = { attempts: 2, timeoutMs: this.#options.durationMs / 4 };
    try {
      const lease = this.#held ?? (await this.#client.get(this.ref, limits));
      this.#held = undefined;
      if (lease && holderOf(lease) === this.#identity) await this.#client.put({ ...lease, spec: {} }, limits);
    } catch {
      this.#held = undefined;
    }
  }

  #isTaken(lease: KubeObject): boolean {
    if (holderOf(lease) === '' || holderOf(lease) === this.#identity) return false;
    const version = metadataOf(lease).resourceVersion ?? '';
    if (version !== this.#seen.version) this.#seen = { version, at: performance.now() };
    return performance.now() - this.#seen.at < leaseView(lease).spec.leaseDurationSeconds * 1000;
  }

  #claimed(lease: KubeObject | undefined): KubeObject {
    const { installation, namespace, role, durationMs } = this.#options;
    const spec: JsonObject = {
      holderIdentity: this.#identity,
      leaseDurationSeconds: Math.ceil(durationMs / 1000),
      acquireTime: holderOf(lease) === this.#identity ? leaseView(lease).spec.acquireTime : now(),
      renewTime: now(),
    };
    const metadata = { name: this.ref.name, namespace, labels: { [INSTALLATION_LABEL]: installation } };
    return withValue(
      { ...LEASE, metadata: lease?.metadata ?? metadata, spec },
      ['metadata', 'annotations', HELD_BY],
      role,
    );
  }
}
