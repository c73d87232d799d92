import { comparePayload, writesIn } from '../../controller/compare/changes.ts';
import { contentOf } from '../../controller/model/change.ts';
import { findingsKey, NO_FINDINGS } from '../../controller/model/findings.ts';
import { revisionsInUse, withResults } from '../../controller/model/records.ts';
import type { Snapshot } from '../../controller/model/snapshot.ts';
import { isObjectStep, makesChange, type Step } from '../../controller/model/step.ts';
import { makePlan } from '../../controller/plan/plan.ts';
import { planRemoval } from '../../controller/plan/uninstall.ts';
import { emptyInventory } from '../../controller/state/inventory.ts';
import { identityOf, refOf } from '../../core/kube/object.ts';
import { Model } from './model.ts';
import { managed } from './snapshot.ts';

const idOf = (object: any) => identityOf(refOf(object));

/**
 * The planner in a world where others write values, set marks, take ownership and run Pods. The world keeps its own
 * book of those deeds, so that a test can tell what holds data without asking the code that it tests.
 */
export class DataWorld extends Model {
  /** By uid, the keys whose present values a program wrote. */
  theirKeys = new Map<string, Set<string>>();
  /** By uid, the metadata with which a person has marked an object. */
  theirMarks = new Map<string, any>();
  /** By uid, the manifest that an object was last written from. */
  manifests = new Map<string, any>();
  /** Called before an object is deleted, and before it is written. */
  onDelete: (live: any, action: string) => void = () => {};
  onWrite: (live: any, manifest: any) => void = () => {};
  #serial = 0;

  /** A payload's copy is at hand only while objects are repaired from it. */
  override snapshot(): Snapshot {
    const inUse = revisionsInUse(this.inventory).add(this.bundledPayload.index.digest);
    return { ...super.snapshot(), revisions: new Map([...this.revisions].filter(([digest]) => inUse.has(digest))) };
  }

  /** `crashAfter` as in `pass`. With `isImmutable`, no workload, Secret or ConfigMap can be changed in place. */
  turn(crashAfter?: number, isImmutable = false) {
    const snapshot = this.snapshot();
    const writes = isImmutable ? writesIn(comparePayload(this.bundledPayload, snapshot)) : [];
    const refused = writes.filter(({ live, phase }) => live && phase !== 'crds' && phase !== 'namespaces');
    const findings = new Map(refused.map((write) => [findingsKey(write), { immutableFields: ['spec'] }]));
    const plan = makePlan(snapshot, { ...NO_FINDINGS, writes: findings }, new Map(), 'wait');
    const steps = plan.steps.filter(isObjectStep).filter(makesChange).slice(0, crashAfter);
    const results = steps.map((step) => {
      if (step.action === 'prune' || step.action === 'recreate') this.#delete(step);
      return { step, live: step.change.action === 'prune' ? undefined : this.#apply(contentOf(step.change.desired)) };
    });
    this.inventory = withResults(plan.inventory, crashAfter === undefined ? results : []);
    return steps.length;
  }

  uninstall() {
    const { inventory, revisions } = this.snapshot();
    const recorded = inventory.objects.flatMap((record) => this.objects.get(identityOf(record)) ?? []);
    const owned = recorded.filter(
      ({ kind }) => !/^(Secret|ConfigMap|Deployment|StatefulSet|Issuer|Widget)$/.test(kind),
    );
    const { objects } = planRemoval({
      home: { name: 'model', namespace: 'ns' },
      inventory,
      revisions,
      live: new Map(recorded.map((live) => [idOf(live), live])),
      unreadable: new Map(),
      pods: this.all('Pod'),
      dependents: new Map(
        owned.flatMap(({ metadata }) => (metadata.ownerReferences ?? []).map(({ uid }) => [uid, metadata.name])),
      ),
      finalized: [],
      retainedRoles: [],
    });
    for (const step of objects) this.#delete(step);
    this.inventory = emptyInventory();
    this.revisions.clear();
    this.ship(this.bundledPayload);
  }

  writeValue(live: any, key: string) {
    const { uid } = live.metadata;
    this.theirKeys.set(uid, (this.theirKeys.get(uid) ?? new Set<string>()).add(key));
    this.#render(live);
  }

  mark(live: any, metadata: object | undefined) {
    this.theirMarks.set(live.metadata.uid, metadata);
    this.#render(live);
  }

  #delete({ ref, action }: Step) {
    const live = this.objects.get(identityOf(ref));
    if (live) this.onDelete(live, action);
    this.objects.delete(identityOf(ref));
  }

  /** A forced apply takes back the keys that it sends, and leaves what others have added. */
  #apply(manifest: any) {
    const old = this.objects.get(idOf(manifest));
    if (old) this.onWrite(old, manifest);
    const { uid = `uid-${this.#serial++}`, ownerReferences } = old?.metadata ?? {};
    for (const key of Object.keys(manifest.data ?? {})) this.theirKeys.get(uid)?.delete(key);
    this.manifests.set(uid, manifest);
    return this.#render({ metadata: { uid, ownerReferences } });
  }

  /** As an informer shows it: without its values. */
  #render({ metadata: { uid, ownerReferences } }: any) {
    const [manifest, marks] = [this.manifests.get(uid), this.theirMarks.get(uid)];
    const theirs = [...(this.theirKeys.get(uid) ?? [])];
    const paths = (keys: string[]) => keys.map((key) => `data.${key}`);
    const ours = Object.keys(manifest.data ?? {}).filter((key) => !theirs.includes(key));
    const metadata = {
      ...manifest.metadata,
      uid,
      ownerReferences,
      generation: 1,
      labels: { ...manifest.metadata.labels, ...marks?.labels },
      annotations: marks?.isStripped ? {} : { ...manifest.metadata.annotations, ...marks?.annotations },
      managedFields: [managed('bindata', paths(ours), { operation: 'Apply' }), managed('program', paths(theirs))],
    };
    const status = {
      observedGeneration: 1,
      replicas: 1,
      updatedReplicas: 1,
      availableReplicas: 1,
      conditions: [{ type: 'Ready', status: 'True' }],
    };
    const live = { ...manifest, data: undefined, metadata, status };
    this.put(live);
    return live;
  }
}
