import { INSTALLATION } from '../core/kube/kinds.ts';
import type { Payload } from '../core/payload/payload.ts';
import type { InstallationStatus } from '../core/generated/installation.ts';
import type { Inventory } from '../core/generated/inventory.ts';
import { execute, withResults, type Result } from './apply/apply.ts';
import { RetryTracker } from './retry-tracker.ts';
import type { Client } from './kube/client.ts';
import { Observer } from './observe/observer.ts';
import { isFrozen, makePlan, verdictsOf, type Plan } from './plan/plan.ts';
import type { WaitMode } from './plan/stages.ts';
import { isTerminating } from './compare/workloads.ts';
import { RetainedRights } from './check/retained-roles.ts';
import { guardNotices, tendGuards } from './plan/finalizers.ts';
import { planSecrets } from './plan/secrets/rotation.ts';
import { Starter } from './check/check.ts';
import { installationOf, installationRef, type Installation } from './model/installation.ts';
import { emptyInventory, InventoryStore } from './state/inventory.ts';
import { isTrue } from './status/conditions.ts';
import { publishRollouts, publishStatus } from './state/status.ts';
import { statusOf } from './status/status.ts';
import {
  briefOf,
  survey,
  withPermits,
  type Brief,
  type Permits,
  type Settings,
  type Survey,
} from './observe/observe.ts';
import { backoff, sleep } from '../io/retry.ts';
import { Trigger } from './kube/trigger.ts';

export type EngineOptions = Settings & {
  readonly waitMode: Exclude<WaitMode, 'forecast'>;
  readonly permits: Permits;
  /** Whether this process runs as the account of install/, and so has to keep up its rights. */
  readonly retainsRights: boolean;
  readonly recheckMs: number;
  readonly waitTimeoutMs: number;
  readonly onResult: (result: Result) => void;
  readonly onStatus: (status: InstallationStatus, installation: Installation) => void;
};

export type Pass = {
  readonly plan: Plan;
  readonly survey: Survey;
  readonly status: InstallationStatus;
  /** False if the pass changed something, so that another has to see what came of it. */
  readonly isQuiet: boolean;
};

/** Changes come in bursts. */
const SETTLE_MS = 30;
const UNWATCHED_MS = 1000;

/** Looks, plans and acts, one pass at a time. A crash at any point resumes from what the cluster holds. */
export class Engine {
  readonly #client: Client;
  readonly #image: Payload;
  readonly #options: EngineOptions;
  readonly #trigger = new Trigger();
  readonly #setbacks = new RetryTracker();
  readonly #observer: Observer;
  readonly #store: InventoryStore;
  readonly #starter: Starter;
  readonly #rights: RetainedRights | undefined;
  #revisions: Brief['revisions'] = new Map();
  #settings = '';
  /** What Secrets went through during a suspension, when it cannot be stored. */
  #unsavedSecrets: Inventory['secrets'] | undefined;
  #quietPasses = 0;
  /** After writes that all succeeded, their answers tell what a new list would. */
  #hasFreshAnswers = false;

  constructor(client: Client, image: Payload, options: EngineOptions) {
    this.#client = client;
    this.#image = image;
    this.#options = options;
    this.#observer = new Observer(client, options.waitMode === 'wait' ? this.#trigger.fire : undefined);
    this.#store = new InventoryStore(client, image.index);
    this.#starter = new Starter(client, this.#store, options.recheckMs);
    this.#rights = options.retainsRights ? new RetainedRights(client, image) : undefined;
  }

  get inventory(): Inventory | undefined {
    return this.#store.latest;
  }

  /** Gives undefined if there is no Installation. */
  async pass(): Promise<Pass | undefined> {
    if (!this.#hasFreshAnswers) this.#observer.expire();
    this.#hasFreshAnswers = false;
    const ref = installationRef(this.#image.index.name);
    const [object, stored] = await Promise.all([this.#client.get(ref), this.#store.load(), this.#client.discover()]);
    if (!object || isTerminating(object)) {
      await this.#observer.observe([ref], []);
      return undefined;
    }
    const installation = withPermits(installationOf(object), this.#options.permits);
    const isSuspended = installation.spec.suspend === true;
    const inventory = {
      ...(stored ?? emptyInventory()),
      ...(this.#unsavedSecrets && { secrets: this.#unsavedSecrets }),
    };
    const known = { image: this.#image, installation, inventory };
    const brief = await briefOf(this.#client, known, this.#revisions);
    this.#revisions = brief.revisions;
    this.#forgetOnChange(brief);
    if (!isSuspended) await this.#rights?.update(brief);

    const seen = { ...(await survey(this.#observer, brief, this.#options)), setbacks: this.#setbacks.current };
    const situation = isSuspended ? seen : { ...seen, ...(await this.#starter.prepare(seen)) };
    const plan = makePlan(situation, this.#options.waitMode);
    this.#setbacks.forgetHealed(verdictsOf(plan), situation.now);

    const isReadOnly = isSuspended || (!stored && isFrozen(plan.hold));
    const status = statusOf(plan, isReadOnly ? situation : { ...situation, inventory: plan.inventory }, {
      notices: guardNotices(situation),
      waitTimeoutMs: this.#options.waitTimeoutMs,
    });
    const isQuiet = await this.#act(plan, situation, status, isReadOnly);
    this.#unsavedSecrets = isSuspended && stored ? plan.secrets.seen : undefined;
    this.#quietPasses = isQuiet ? this.#quietPasses + 1 : 0;
    return { plan, survey: situation, status, isQuiet };
  }

  /** Until something changes, a retry is due, or it is time to look again anyway. */
  async rest(last: Pass | undefined): Promise<void> {
    if (last && !last.isQuiet) return;
    const dueAt = last ? Math.min(this.#setbacks.nextRetry(last.survey.now), this.#starter.nextCheck) : Infinity;
    await this.#trigger.wait(Math.max(0, Math.min(this.#pollMs(last), dueAt - Date.now())), this.#client.signal);
    await sleep(SETTLE_MS, this.#client.signal);
  }

  /** No watch tells of a kind that starts to be served or a right that is granted, so a wait looks soon at first. */
  #pollMs(last: Pass | undefined): number {
    const { recheckMs, waitMode } = this.#options;
    if (!last) return this.#client.discovery.serves(INSTALLATION) ? recheckMs : UNWATCHED_MS;
    const isWaiting = isTrue(last.status.conditions, 'Reconciling') || isTrue(last.status.conditions, 'Stalled');
    return isWaiting ? backoff(this.#quietPasses, 50, waitMode === 'wait' ? recheckMs : UNWATCHED_MS) : recheckMs;
  }

  stop(): void {
    this.#observer.stop();
  }

  #forgetOnChange({ installation, wanted }: Brief): void {
    const settings = `${installation.uid} ${installation.generation} ${wanted?.index.digest}`;
    if (settings === this.#settings) return;
    this.#settings = settings;
    this.#setbacks.clear();
    this.#starter.forget();
  }

  /** Gives true if there was nothing to change. */
  async #act(plan: Plan, situation: Survey, status: InstallationStatus, isReadOnly: boolean): Promise<boolean> {
    const { installation, now } = situation;
    const steps = isReadOnly ? [] : plan.steps;
    if (!isReadOnly && steps.length === 0) await this.#store.save(plan.inventory);
    // Status goes before the steps. If a gate was moved meanwhile, this write fails and nothing has passed it.
    if (!(await publishStatus(this.#client, installation, status))) return false;
    this.#options.onStatus(status, installation);
    if (!isReadOnly) await this.#store.save(plan.inventory);
    const rollouts = await publishRollouts(this.#client, plan.secrets.rollouts, now);
    for (const rollout of rollouts) this.#observer.note(rollout);
    if (isReadOnly) return true;

    const results: Result[] = [];
    let inventory: Inventory;
    try {
      await execute(this.#client, steps, installation.spec.allowDataLoss ?? [], (result) => {
        results.push(result);
        if (result.live) this.#observer.note(result.live);
        this.#setbacks.note(result, Date.now());
        this.#options.onResult(result);
      });
    } finally {
      inventory = withResults(plan.inventory, results);
      await this.#store.save(inventory);
    }
    await this.#guard(plan, situation, inventory);
    this.#hasFreshAnswers = results.length > 0 && results.every(({ failure }) => !failure);
    return steps.length === 0 && rollouts.length === 0;
  }

  async #guard(plan: Plan, situation: Survey, inventory: Inventory): Promise<void> {
    const { installation } = situation;
    const isInSync = async (): Promise<boolean> => {
      if (!plan.secrets.isInSync) return false;
      const { hashes } = plan.secrets;
      const brief = { ...situation, inventory, installation: { ...installation, status: { secretHashes: hashes } } };
      return planSecrets(await survey(new Observer(this.#client), brief, this.#options), plan.target).isInSync;
    };
    const save = (next: Inventory): Promise<void> => this.#store.save(next);
    await tendGuards({
      ...situation,
      client: this.#client,
      installation: installation.name,
      inventory,
      save,
      isInSync,
    });
  }
}
