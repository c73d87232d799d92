import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Model, modelPayload } from '../../../test/support/model.ts';
import { deployment } from '../../../test/support/product.ts';

const READS: Record<string, string[]> = { db: ['shared'], api: ['shared', 'own'], web: ['page'] };
const WORKLOADS = Object.keys(READS);
const SECRETS = ['shared', 'own', 'page'];
const RUNS = process.env['BINDATA_SOAK'] ? 2000 : 10;

const payload = modelPayload(
  '1',
  WORKLOADS.map((name) => ({ name, infrastructure: false })),
  Object.fromEntries(
    WORKLOADS.map((name) => {
      const container = { envFrom: READS[name]!.map((secret) => ({ secretRef: { name: secret } })) };
      return [name, { stage: name, objects: [deployment(name, { container, labels: { name } })] }];
    }),
  ),
);

/** Pods remember the values that they really started with. The engine never sees these. */
class Fleet extends Model {
  values: Record<string, number> = {};
  #pods = 0;

  rotate(name: string, value: number) {
    this.values[name] = value;
    this.put({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'ns', name }, contentDigest: `${value}` });
  }

  podsOf(name: string) {
    return this.all('Pod').filter((pod) => pod.metadata.labels.app === name);
  }

  /** One move of a rollout: start the new Pod, report completion, and only then let the old Pods end. */
  advance(name: string, gotStuck = false) {
    const live = this.all('Deployment').find(({ metadata }) => metadata.name === name);
    if (!live) return;
    const { generation } = live.metadata;
    if (!this.podsOf(name).some((pod) => pod.generation === generation)) {
      const owner = { kind: 'ReplicaSet', name: `${name}-${generation}` };
      const metadata = {
        ...live.spec.template.metadata,
        namespace: 'ns',
        name: `${this.#pods++}`,
        ownerReferences: [owner],
      };
      this.put({ apiVersion: 'v1', kind: 'Pod', metadata, generation, startedWith: { ...this.values } });
    } else if (live.status?.observedGeneration !== generation || live.status.replicas > 1) {
      this.report(live, gotStuck ? 'stuck' : 'complete');
    } else {
      for (const pod of this.podsOf(name))
        if (pod.generation !== generation) this.objects.delete(`Pod/ns/${pod.metadata.name}`);
    }
  }

  restart(name: string) {
    for (const pod of this.podsOf(name)) this.put({ ...pod, startedWith: { ...this.values } });
  }

  addRollout(spec: object) {
    const name = `${this.rollouts.length}`.padStart(3, '0');
    this.rollouts.push({ name, order: name, generation: 1, spec: { installation: 'model', ...spec }, status: {} });
  }

  /** Gives whether the pass said "in sync", having checked that it was so. */
  checkedPass(crashAfter?: number) {
    const stale = WORKLOADS.flatMap((name) =>
      READS[name]!.filter((secret) => this.podsOf(name).some((pod) => pod.startedWith[secret] !== this.values[secret])),
    );
    const isInSync = this.pass(crashAfter).status.conditions!.at(-1)!.status === 'True';
    if (isInSync && stale.length > 0) throw new Error(`in sync while a Pod has an old value of ${stale.join()}`);
    return isInSync;
  }

  settle(rounds: number) {
    for (let n = 0; n < rounds; n++) {
      this.checkedPass();
      for (const name of WORKLOADS) this.advance(name);
    }
  }
}

const workload = fc.constantFrom(...WORKLOADS);
const scope = fc.record(
  { operators: fc.subarray([...WORKLOADS, 'typo'], { minLength: 1 }), limit: workload.map((name) => `name=${name}`) },
  { requiredKeys: [] },
);
const action = (weight: number, arbitrary: fc.Arbitrary<(fleet: Fleet) => unknown>) => ({ weight, arbitrary });
const event = fc.oneof(
  // The engine's watch sees every value. One that comes and goes while no controller runs is a documented limit.
  action(
    2,
    fc.tuple(fc.constantFrom(...SECRETS), fc.nat(2)).map(
      ([name, value]) =>
        (fleet) => (fleet.rotate(name, value), fleet.checkedPass()),
    ),
  ),
  action(
    2,
    scope.map((spec) => (fleet) => fleet.addRollout(spec)),
  ),
  action(
    6,
    fc.option(fc.nat(1), { nil: undefined, freq: 2 }).map((crashAfter) => (fleet) => fleet.checkedPass(crashAfter)),
  ),
  action(
    6,
    workload.map((name) => (fleet) => fleet.advance(name)),
  ),
  action(
    1,
    workload.map((name) => (fleet) => fleet.advance(name, true)),
  ),
  action(
    1,
    workload.map((name) => (fleet) => fleet.restart(name)),
  ),
  action(
    2,
    fc.nat(12).map((rounds) => (fleet) => fleet.settle(rounds)),
  ),
);

it.each(['Automatic', 'Manual'])(
  'never says "in sync" while a consumer runs with an old value, and does once none does (%s)',
  (secretRollout) => {
    const property = fc.property(fc.array(event, { maxLength: 40, size: 'max' }), (events) => {
      const fleet = new Fleet();
      fleet.installation.spec = { secretRollout };
      fleet.ship(payload);
      for (const name of SECRETS) fleet.rotate(name, 0);
      fleet.settle(10);
      expect(fleet.checkedPass()).toBe(true);

      for (const happen of events) happen(fleet);

      fleet.settle(15);
      if (secretRollout === 'Manual') fleet.addRollout({});
      fleet.settle(15 + 2 * fleet.rollouts.length);
      for (let n = 0; n < 10 && !fleet.checkedPass(); n++) fleet.settle(10);
      expect(fleet.checkedPass()).toBe(true);
    });
    fc.assert(property, { numRuns: RUNS, seed: 1 });
  },
);
