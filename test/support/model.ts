import { trackedSecrets } from '../../controller/compare/secret-hashes.ts';
import { contentOf } from '../../controller/model/change.ts';
import { NO_FINDINGS } from '../../controller/model/findings.ts';
import { withResults } from '../../controller/model/records.ts';
import type { Snapshot } from '../../controller/model/snapshot.ts';
import { isObjectStep, makesChange } from '../../controller/model/step.ts';
import { makePlan } from '../../controller/plan/plan.ts';
import { emptyInventory } from '../../controller/state/inventory.ts';
import { rolloutStatusOf, statusOf } from '../../controller/status/status.ts';
import { sha256 } from '../../core/hash.ts';
import { identityOf, refOf } from '../../core/kube/object.ts';
import { sealIndex, type Payload } from '../../core/payload/payload.ts';
import { phaseOf } from '../../core/payload/phases.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import type { Operators } from './product.ts';

/** A payload made in memory, with every object in the namespace `ns`. */
export function modelPayload(
  version: string,
  stages: { name: string; infrastructure: boolean }[],
  operators: Operators,
): Payload {
  const files = new Map<string, Uint8Array>();
  const objects = Object.entries(operators).flatMap(([operator, own]) =>
    [...own.objects, ...(own.resources ?? [])].map((given: any) => {
      const object = {
        ...given,
        metadata: {
          ...given.metadata,
          namespace: 'ns',
          labels: { ...given.metadata.labels, 'bindata.dev/installation': 'model' },
        },
      };
      const [file, bytes] = [`${files.size}.yaml`, Buffer.from(stringifyYaml(object))];
      files.set(file, bytes);
      const phase = own.resources?.includes(given) ? 'resources' : phaseOf(object);
      return { ...refOf(object), operator, phase, file, hash: sha256(bytes) };
    }),
  );
  const listed = Object.entries(operators).map(([name, { stage }]) => {
    return { name, stage: stage!, namespace: 'ns', format: 'manifests', source: { spec: {} }, images: [] };
  });
  const index = sealIndex({
    formatVersion: 1,
    name: 'model',
    version,
    namespace: 'ns',
    stages,
    operators: listed,
    objects,
    files: [],
  });
  return { index, files };
}

/**
 * Feeds the pure planner with objects held in a map, so that property tests can try thousands of histories. It proves
 * nothing about the API server: test/engine does that.
 */
export class Model {
  objects = new Map<string, any>();
  inventory = emptyInventory();
  installation: any = { name: 'model', uid: 'model', generation: 1, spec: {}, status: {} };
  rollouts: any[] = [];
  revisions = new Map<string, Payload>();
  bundledPayload!: Payload;
  #serial = 0;

  ship(payload: Payload) {
    const { version, digest } = (this.bundledPayload = payload).index;
    if (this.revisions.has(digest)) return;
    this.revisions.set(digest, payload);
    this.inventory = {
      ...this.inventory,
      revisions: [...this.inventory.revisions, { version, digest, slot: 0, parts: 1, complete: true }],
    };
  }

  all(kind: string) {
    return [...this.objects.values()].filter((object) => object.kind === kind);
  }

  put(object: any) {
    this.objects.set(identityOf(refOf(object)), object);
  }

  snapshot(): Snapshot {
    const { inventory, installation, bundledPayload, revisions, rollouts } = this;
    const cluster = {
      get: (ref: any) => this.objects.get(identityOf(ref)),
      list: ({ kind }: any) => this.all(kind),
      unreadable: () => undefined,
      unlistable: () => undefined,
      serves: () => true,
      unserved: () => undefined,
    };
    return {
      inventory,
      storedInventory: inventory,
      installation,
      bundledPayload,
      wanted: bundledPayload,
      revisions,
      trackedSecrets: trackedSecrets(revisions.values(), installation.spec),
      rollouts,
      cluster,
      labelledSecrets: { found: [], unlistable: [] },
      roleDrift: { outdated: [], unused: [] },
      writesPreinstalled: true,
      now: 0,
      progressDeadlineMs: Infinity,
    };
  }

  /** One pass of the engine. With `crashAfter`, it makes only so many changes and records none of them. */
  pass(crashAfter?: number) {
    const snapshot = this.snapshot();
    const plan = makePlan(snapshot, NO_FINDINGS, new Map(), 'wait');
    const status = statusOf(snapshot, plan, Infinity);
    this.installation = { ...this.installation, status };
    for (const progress of plan.secrets.rollouts)
      Object.assign(progress.rollout, { status: rolloutStatusOf(progress, 0) });
    const steps = plan.steps.filter(isObjectStep).filter(makesChange).slice(0, crashAfter);
    const results = steps.map((step) => {
      if (step.action !== 'prune') return { step, live: this.#write(contentOf(step.change.desired)) };
      this.objects.delete(identityOf(step.ref));
      return { step };
    });
    this.inventory = withResults(plan.inventory, crashAfter === undefined ? results : []);
    return { plan, status, steps: steps.map(({ change }) => change) };
  }

  #write(object: any) {
    const old = this.objects.get(identityOf(refOf(object)));
    const isChanged = JSON.stringify(old?.spec) !== JSON.stringify(object.spec);
    const metadata = {
      ...object.metadata,
      uid: old?.metadata.uid ?? `uid-${this.#serial++}`,
      generation: (old?.metadata.generation ?? 0) + Number(isChanged),
      managedFields: [{ manager: 'bindata', operation: 'Apply', time: `${this.#serial++}` }],
    };
    const live = { ...object, metadata, status: old?.status };
    this.put(live);
    return live;
  }

  /** Sets a Deployment's status as its controller would. */
  report(deployment: any, state: 'complete' | 'stuck') {
    const counts = { observedGeneration: deployment.metadata.generation, updatedReplicas: 1, availableReplicas: 1 };
    const timedOut = [{ type: 'Progressing', reason: 'ProgressDeadlineExceeded', message: 'timed out' }];
    this.put({
      ...deployment,
      status: state === 'complete' ? { ...counts, replicas: 1 } : { ...counts, replicas: 2, conditions: timedOut },
    });
  }
}
