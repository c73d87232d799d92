import type { Payload } from '../../core/payload/payload.ts';
import { backoff } from '../../io/retry.ts';
import { compareKept, comparePayload, writesIn } from '../compare/changes.ts';
import {
  departingInstaller,
  departingOperators,
  operatorsLosing,
  prunable,
  type Departure,
} from '../compare/departing.ts';
import { dueRoleDrift, hasDrift } from '../compare/retained-roles.ts';
import { isSettledAt, obstacleIn, payloadToBegin, targetOf } from '../compare/target.ts';
import type { Client } from '../kube/client.ts';
import { placeOf, type Placed, type Write } from '../model/change.ts';
import { findingsKey, NO_FINDINGS, type FinalizedResources, type Findings } from '../model/findings.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { recordsRefused, type Retries } from '../model/step.ts';
import { finalizedResources } from './finalized-resources.ts';
import { preflight, type Preflight } from './preflight.ts';
import { RevisionChecker } from './revisions.ts';
import { comingDigests, releasableSecrets } from './secrets.ts';
import { WriteChecker } from './writes.ts';

export type CheckerOptions = {
  /** The longest pause before a preflight that failed is made again. */
  readonly recheckMs: number;
  /** Also looks at the writes that a block holds back, and at what they do to Secrets. */
  readonly isForecast?: boolean;
};

/** Counting lists every resource of a kind, and passes follow each other within milliseconds. */
const RECOUNT_MS = 2000;

/** Pruning waits until an update has made all its writes. */
function mayPruneAt(target: Payload, writes: readonly Write[], snapshot: Snapshot, isForecast = false): boolean {
  return isForecast || isSettledAt(target, snapshot.inventory) || writes.every(({ action }) => action === 'repair');
}

function aboutToBeDeleted(
  writes: readonly Write[],
  found: Findings['writes'],
  snapshot: Snapshot,
  target: Payload,
  mayPrune: boolean,
): Placed[] {
  const pruned = prunable(snapshot, target).filter((record) => mayPrune || record.released);
  return [
    ...writes.filter((write) => found.get(findingsKey(write))?.immutableFields),
    ...pruned.map((it) => placeOf(it)),
  ];
}

/** Nothing is written during a suspension or a restore, and nothing can be told until the permissions due are granted. */
function isIdle(snapshot: Snapshot, retries: Retries): boolean {
  const { installation, restoreHold } = snapshot;
  return installation.spec.suspend === true || restoreHold !== undefined || hasDrift(dueRoleDrift(snapshot, retries));
}

/** Asks the API server what no snapshot can tell. It changes nothing. */
export class Checker {
  readonly #client: Client;
  readonly #options: CheckerOptions;
  readonly #writes: WriteChecker;
  #blocked: { readonly result: Preflight; readonly attempts: number; readonly until: number } | undefined;
  readonly #revisions: RevisionChecker;
  #recountAt = Infinity;
  #undecided: readonly string[] = [];
  readonly #finalizedResources = new Map<string, { readonly found: FinalizedResources; readonly until: number }>();

  constructor(client: Client, options: CheckerOptions) {
    this.#client = client;
    this.#options = options;
    this.#writes = new WriteChecker(client);
    this.#revisions = new RevisionChecker(client);
  }

  /** When a finding that was too costly to make in every pass is due to be made again. */
  get nextCheck(): number {
    return Math.min(this.#blocked?.until ?? Infinity, this.#recountAt);
  }

  /** A change of settings may be the remedy for anything that was found. */
  forget(): void {
    this.#blocked = undefined;
    this.#finalizedResources.clear();
    this.#writes.forget();
  }

  async check(snapshot: Snapshot, retries: Retries): Promise<Findings> {
    this.#recountAt = Infinity;
    if (isIdle(snapshot, retries)) return NO_FINDINGS;
    const { isForecast } = this.#options;
    const beginning = payloadToBegin(snapshot);
    const refusal = recordsRefused(retries, snapshot.now);
    const { blocks, keptCrds } = refusal
      ? { blocks: [refusal], keptCrds: [] }
      : await this.#preflight(snapshot, beginning);
    const mayMove = !obstacleIn(snapshot) && (blocks.length === 0 || isForecast);
    const moving = mayMove ? snapshot.wanted : undefined;
    const writes = writesIn([...(moving ? comparePayload(moving, snapshot) : []), ...compareKept(snapshot, moving)]);
    const target = targetOf(snapshot, moving === undefined);
    const found = await this.#writes.check(writes, retries, snapshot.installation);
    const departing = departingOperators(snapshot, target);
    const mayPrune = mayPruneAt(target, writes, snapshot, isForecast);
    const installer = mayPrune ? departingInstaller(snapshot, target) : [];
    const finalized = await this.#resourcesOf(new Map([...departing, ...installer]), snapshot.now);
    const doomed = aboutToBeDeleted(writes, found, snapshot, target, mayPrune);
    const others = await this.#resourcesOf(operatorsLosing(doomed, departing, snapshot, target), snapshot.now);
    return {
      blocks,
      undecided: this.#undecided,
      keptCrds: beginning && mayMove ? keptCrds : undefined,
      writes: found,
      finalized,
      dependents: new Map([...finalized.values(), ...others.values()].flatMap(({ dependents }) => [...dependents])),
      releasable: await releasableSecrets(this.#client, snapshot, isForecast),
      secretDigests: isForecast ? await comingDigests(this.#client, writes, snapshot) : new Map(),
      ...(await this.#revisions.check(snapshot, mayMove ? beginning : undefined)),
    };
  }

  async #preflight(snapshot: Snapshot, beginning: Payload | undefined): Promise<Omit<Preflight, 'undecided'>> {
    const before = this.#blocked;
    if (beginning && before && snapshot.now < before.until) return before.result;
    this.#blocked = undefined;
    if (!beginning) return { blocks: [], keptCrds: [] };
    const result = await preflight(this.#client, snapshot, beginning, this.#writes);
    this.#undecided = result.undecided;
    const attempts = (before?.attempts ?? 0) + 1;
    const until = Date.now() + backoff(attempts, 1000, this.#options.recheckMs);
    if (result.blocks.length > 0) this.#blocked = { result, attempts, until };
    return result;
  }

  async #resourcesOf(operators: ReadonlyMap<string, Departure>, now: number): Promise<Findings['finalized']> {
    const finalized = new Map<string, FinalizedResources>();
    for (const [operator, departure] of operators) {
      let known = this.#finalizedResources.get(operator);
      if (!known || now >= known.until) {
        known = { found: await finalizedResources(this.#client, departure), until: Date.now() + RECOUNT_MS };
        this.#finalizedResources.set(operator, { ...known, found: { ...known.found, isStale: true } });
      } else this.#recountAt = Math.min(this.#recountAt, known.until);
      finalized.set(operator, known.found);
    }
    return finalized;
  }
}
