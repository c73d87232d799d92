import type { InstallationStatus } from '../core/generated/installation.ts';
import type { Inventory } from '../core/generated/inventory.ts';
import { equal } from '../core/json/json.ts';
import { INSTALLATION } from '../core/kube/kinds.ts';
import { isTerminating } from '../core/kube/metadata.ts';
import type { Payload } from '../core/payload/payload.ts';
import { backoff, sleep } from '../io/retry.ts';
import { apply, RecordError } from './apply/apply.ts';
import { Checker } from './check/check.ts';
import { latestWarnings } from './check/warning-events.ts';
import type { Client } from './kube/client.ts';
import { ApiError } from './kube/errors.ts';
import { Trigger } from './kube/trigger.ts';
import { installationOf, installationRef, withPermits, type Installation, type Permits } from './model/installation.ts';
import { objectsOf, type Plan, type WaitMode } from './model/plan.ts';
import { withResults } from './model/records.ts';
import type { Snapshot } from './model/snapshot.ts';
import { endsChange, isMark, isObjectStep, recordsRefused, type Result } from './model/step.ts';
import { Observer, type ObserverOptions } from './observe/observe.ts';
import { planGivingUp } from './plan/give-up.ts';
import { makePlan } from './plan/plan.ts';
import { planSecrets } from './plan/secrets/rotation.ts';
import { RetryTracker } from './retry-tracker.ts';
import { InventoryStore } from './state/inventory.ts';
import { publishRolloutStatus, publishStatus } from './state/status.ts';
import { isTrue } from './status/conditions.ts';
import { withDeadlines } from './status/deadlines.ts';
import { rolloutStatusOf, statusOf } from './status/status.ts';
import { WaitTracker } from './wait-tracker.ts';

export type EngineOptions = Omit<ObserverOptions, 'onChange'> & {
  readonly waitMode: Exclude<WaitMode, 'forecast'>;
  readonly permits: Permits;
  readonly recheckMs: number;
  readonly waitTimeoutMs: number;
  /** For the waits that have no deadline of their own. Default: the progress deadline. */
  readonly waitDeadlineMs?: number;
  /** Called whenever the Installation is found, even if nothing comes of the pass. */
  readonly onInstallation?: () => void;
  readonly onResult: (result: Result) => void;
  readonly onStatus: (status: InstallationStatus, installation: Installation) => void;
};

type Planned = { readonly snapshot: Snapshot; readonly plan: Plan; readonly status: InstallationStatus };

/** `isQuiet` is false if the pass changed something, so that another has to see what came of it. */
export type Pass = Planned & { readonly isQuiet: boolean };

/** The Installation has changed since the plan was made. */
class StalePlanError extends Error {}

/** Changes come in bursts. */
const SETTLE_MS = 30;
const UNWATCHED_MS = 1000;

/** Observes, checks, plans and applies, one pass at a time. A crash at any point resumes from what the cluster holds. */
export class Engine {
  readonly #client: Client;
  readonly #bundledPayload: Payload;
  readonly #options: EngineOptions;
  readonly #trigger = new Trigger();
  readonly #retries = new RetryTracker();
  readonly #waits: WaitTracker;
  readonly #observer: Observer;
  readonly #checker: Checker;
  readonly #store: InventoryStore;
  #settings = '';
  /** What the inventory would hold if it could have been saved. */
  #unsavedSecrets: Pick<Inventory, 'secrets'> | undefined;
  #unsavedObjects: Pick<Inventory, 'objects'> | undefined;
  #published: { readonly resourceVersion: string; readonly status: InstallationStatus } | undefined;
  #quietPasses = 0;
  /** After writes that all succeeded, their answers tell what a new list would. */
  #hasFreshAnswers = false;

  constructor(client: Client, bundledPayload: Payload, options: EngineOptions) {
    this.#client = client;
    this.#bundledPayload = bundledPayload;
    this.#options = options;
    const onChange = options.waitMode === 'wait' ? this.#trigger.fire : undefined;
    this.#observer = new Observer(client, bundledPayload, { ...options, onChange });
    this.#waits = new WaitTracker(options.waitDeadlineMs ?? options.progressDeadlineMs);
    this.#checker = new Checker(client, options);
    this.#store = new InventoryStore(client, bundledPayload.index);
  }

  get inventory(): Inventory | undefined {
    return this.#store.latest;
  }

  /** Gives undefined if there is no Installation. */
  async pass(): Promise<Pass | undefined> {
    const snapshot = await this.#observe();
    if (!snapshot) return undefined;
    const findings = await this.#checker.check(snapshot, this.#retries.current);
    const plan = makePlan(snapshot, findings, this.#retries.current, this.#options.waitMode);
    const timed = await this.#timed(plan, snapshot);
    const status = statusOf(snapshot, timed, this.#options.waitTimeoutMs);
    this.#retries.forgetHealed(objectsOf(plan), snapshot.now);
    const givingUp = this.#options.waitMode === 'wait' ? planGivingUp(timed, snapshot) : undefined;
    if (givingUp) {
      // The stall is no answer, since the next pass goes back.
      await this.#apply({ snapshot, plan: givingUp, status });
      return { snapshot, plan: givingUp, status, isQuiet: false };
    }
    const isQuiet = await this.#carryOut({ snapshot, plan, status }).catch((error: unknown) => {
      if (error instanceof StalePlanError) return false;
      throw error;
    });

    const isSuspended = snapshot.installation.spec.suspend === true;
    this.#unsavedSecrets = isSuspended && snapshot.storedInventory ? { secrets: plan.secrets.seen } : undefined;
    this.#quietPasses = isQuiet ? this.#quietPasses + 1 : 0;
    return { snapshot, plan, status, isQuiet };
  }

  /** Until something changes, a retry is due, or it is time to look again anyway. */
  async rest(last: Pass | undefined): Promise<void> {
    if (last && !last.isQuiet) return;
    const now = last?.snapshot.now ?? Infinity;
    const due = [
      this.#retries.nextRetry(now),
      this.#waits.nextDeadline(now),
      this.#checker.nextCheck,
      this.#observer.nextLook,
    ];
    const dueAt = last ? Math.min(...due) : Infinity;
    await this.#trigger.wait(Math.max(0, Math.min(this.#pollMs(last), dueAt - Date.now())), this.#client.signal);
    await sleep(SETTLE_MS, this.#client.signal);
  }

  stop(): void {
    this.#observer.stop();
  }

  async #timed(plan: Plan, snapshot: Snapshot): Promise<Plan> {
    const overdue = this.#waits.note(snapshot.installation.spec.suspend ? undefined : plan, snapshot.now);
    return withDeadlines(plan, await latestWarnings(this.#client, overdue, plan, snapshot));
  }

  /** No watch tells of a kind that starts to be served or a permission that is granted, so a wait looks soon at first. */
  #pollMs(last: Pass | undefined): number {
    const { recheckMs, waitMode } = this.#options;
    if (!last) return this.#client.discovery.serves(INSTALLATION) ? recheckMs : UNWATCHED_MS;
    const isWaiting = isTrue(last.status.conditions, 'Reconciling') || isTrue(last.status.conditions, 'Stalled');
    return isWaiting ? backoff(this.#quietPasses, 50, waitMode === 'wait' ? recheckMs : UNWATCHED_MS) : recheckMs;
  }

  /** The Installation and the inventory are read afresh, since a gate or a record must never be stale. */
  async #observe(): Promise<Snapshot | undefined> {
    if (!this.#hasFreshAnswers) this.#observer.expire();
    this.#hasFreshAnswers = false;
    const ref = installationRef(this.#bundledPayload.index.name);
    const [object, inventory] = await Promise.all([this.#client.get(ref), this.#store.load(), this.#client.discover()]);
    if (object) this.#options.onInstallation?.();
    if (!object || isTerminating(object)) {
      await this.#observer.awaitInstallation();
      return undefined;
    }

    const installation = withPermits(installationOf(object), this.#options.permits);
    const snapshot = await this.#observer.observe(installation, inventory, {
      ...this.#unsavedSecrets,
      ...this.#unsavedObjects,
    });
    const { uid, generation, requests } = installation;
    const settings = `${uid} ${generation} ${requests?.at} ${snapshot.wanted?.index.digest}`;
    if (settings !== this.#settings) {
      this.#settings = settings;
      this.#retries.clear();
      this.#checker.forget();
    }
    return snapshot;
  }

  /** Gives true if there was nothing to change. */
  async #carryOut(planned: Planned): Promise<boolean> {
    const { steps } = planned.plan;
    const results = await this.#apply(planned).catch(async (error: unknown) => {
      // A Rollout starts by its status, and does not depend on a finalizer that the server refuses.
      if (error instanceof ApiError) await this.#publishRollouts(planned);
      throw error;
    });
    if (!results) return false;
    // The status would tell of what could not be read without those permissions.
    if (steps.some(({ action }) => action === 'grant' || action === 'revoke')) return false;

    const hasChanges = steps.some(isObjectStep);
    this.#hasFreshAnswers =
      hasChanges && results.every(({ step, failure }) => !failure && step.action !== 'patchRollout');
    // A mark has changed the resourceVersion, on which the writing of a status depends.
    if (results.some(({ step, failure }) => isMark(step) && !failure)) return false;

    if (!hasChanges) await this.#publish(planned);
    const hasRolloutNews = await this.#publishRollouts(planned);
    return !hasChanges && !hasRolloutNews;
  }

  /** Gives undefined if the storing of records has begun or ceased to fail, which the plan's status does not tell. */
  async #apply(planned: Planned): Promise<Result[] | undefined> {
    const { plan, snapshot } = planned;
    const recordProgress = (): Promise<void> => this.#publish(planned);
    const areSecretsInSync = (): Promise<boolean> => this.#areSecretsInSync(planned);
    const tools = { client: this.#client, store: this.#store, recordProgress, areSecretsInSync };
    const done: Result[] = [];
    const keepUnsaved = (): void => {
      if (done.some(endsChange)) this.#unsavedObjects = { objects: withResults(plan.inventory, done).objects };
    };
    try {
      await apply(plan.steps, tools, (result) => {
        done.push(result);
        if (result.live) this.#observer.note(result.live);
        this.#retries.note(result, Date.now());
        this.#options.onResult(result);
      });
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      this.#retries.noteRecordFailure(error, Date.now());
      keepUnsaved();
      return undefined;
    }
    if (done.some(({ step }) => step.action === 'saveInventory')) this.#unsavedObjects = undefined;
    else keepUnsaved();
    if (!plan.recordFailure || recordsRefused(this.#retries.current, snapshot.now)) return done;
    this.#retries.forgetRecordFailure();
    return undefined;
  }

  async #publish({ snapshot: { installation }, status }: Planned): Promise<void> {
    // The CRD of an earlier release drops the newer fields, and sending them again would change nothing.
    const last = this.#published;
    const isRepeat =
      last !== undefined && last.resourceVersion === installation.resourceVersion && equal(last.status, status);
    const resourceVersion = isRepeat ? last.resourceVersion : await publishStatus(this.#client, installation, status);
    if (resourceVersion === undefined) throw new StalePlanError();
    this.#published = { resourceVersion, status };
    this.#options.onStatus(status, installation);
  }

  async #publishRollouts({ snapshot, plan }: Planned): Promise<boolean> {
    let hasNews = false;
    for (const progress of plan.secrets.rollouts) {
      const written = await publishRolloutStatus(
        this.#client,
        progress.rollout,
        rolloutStatusOf(progress, snapshot.now),
      );
      if (written) this.#observer.note(written);
      hasNews ||= written !== undefined;
    }
    return hasNews;
  }

  /** From new lists, since a watch may lag. */
  async #areSecretsInSync({ snapshot, plan }: Planned): Promise<boolean> {
    const installation = { ...snapshot.installation, status: { secretHashes: plan.secrets.hashes } };
    const observer = new Observer(this.#client, this.#bundledPayload, { ...this.#options, retainsRoles: false });
    const fresh = await observer.observe(installation, plan.inventory).finally(() => observer.stop());
    return planSecrets(fresh, plan.target, new Map(), 'wait').secrets.isInSync;
  }
}
