import fc from 'fast-check';
import { expect, it } from 'vitest';
import { PHASES } from '../../core/payload/phases.ts';
import { Model, modelPayload } from '../../test/support/model.ts';
import { configMap, deployment, role, webhooks, widget } from '../../test/support/product.ts';

const STAGES = ['s0', 's1', 's2', 's3'].map((name, n) => ({ name, infrastructure: n < 2 }));
const RUNS = process.env['BINDATA_SOAK'] ? 1000 : 25;

/** Each release puts some of five operators into stages of its choosing. */
const release = fc.array(fc.option(fc.nat(3)), { minLength: 5, maxLength: 5 });
const event = fc.oneof(
  { weight: 6, arbitrary: fc.constant({ is: 'pass' } as const) },
  { weight: 2, arbitrary: fc.record({ is: fc.constant('crash' as const), after: fc.nat(4) }) },
  { weight: 6, arbitrary: fc.record({ is: fc.constant('rollouts' as const), stuck: fc.option(fc.nat(9)) }) },
  { weight: 1, arbitrary: fc.record({ is: fc.constant('ship' as const), which: fc.nat(2) }) },
  {
    weight: 1,
    arbitrary: fc.record({
      is: fc.constant('gate' as const),
      value: fc.constantFrom('s0', 's1', 's2', 'tyop', undefined),
    }),
  },
  { weight: 1, arbitrary: fc.record({ is: fc.constant('pause' as const), isOn: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ is: fc.constant('delete' as const), which: fc.nat() }) },
);

function payloadFrom(placing: (number | null)[], n: number) {
  const tag = `${n}`;
  const operators = placing.flatMap((stage, k) => {
    const objects = [
      deployment(`op${k}`, { tag }),
      role(`op${k}`),
      configMap(`op${k}-${tag}`),
      webhooks(`op${k}`, `v${tag}`),
    ];
    return stage === null
      ? []
      : [[`op${k}`, { stage: `s${stage}`, objects, resources: [widget('model', `op${k}`, { tag })] }]];
  });
  return modelPayload(tag, STAGES, Object.fromEntries(operators));
}

const tagOf = (live: any) => live?.spec.template.spec.containers[0].image.split(':').at(-1);

it('keeps order and gates through any history, and converges afterwards', () => {
  const history = fc.array(event, { maxLength: 70, size: 'max' });
  const property = fc.property(fc.tuple(release, release, release), history, (releases, events) => {
    const payloads = releases.map(payloadFrom);
    const model = new Model();
    model.ship(payloads[0]!);

    function checkedPass(crashAfter?: number) {
      const { index } = model.bundledPayload;
      const { updateTargetStage: gate, deploymentStage: pause } = model.installation;
      const { objects: records, settled, target } = model.inventory;
      const isUpdating = !(settled && target === index.digest);
      const deployments = model.all('Deployment');
      const isUpUntil = (isIncluded: (stage: string) => boolean) =>
        index.operators
          .filter(({ stage }) => isIncluded(stage))
          .every(({ name }) => {
            const live = deployments.find(({ metadata }) => metadata.name === name);
            return (
              tagOf(live) === index.version &&
              live.status?.observedGeneration === live.metadata.generation &&
              live.status.replicas === 1
            );
          });
      const { steps, status } = model.pass(crashAfter);

      for (const { ref, phase } of steps.filter(({ action }) => action === 'prune')) {
        expect(ref.kind).not.toBe('Widget');
        expect(phase === 'webhooks' || !isUpdating || isUpUntil(() => true) || !hasUid(records, ref)).toBe(true);
      }
      for (const [n, step] of steps.entries()) {
        if (step.action === 'prune') continue;
        const before = records.find(({ kind, name }) => kind === step.ref.kind && name === step.ref.name);
        if (before?.revision === step.record.revision) continue;
        // The object moves to another release.
        expect(step.record.revision).toBe(index.digest);
        expect(
          isUpUntil((stage) =>
            ['webhooks', 'resources'].includes(step.phase) ? stage <= step.stage! : stage < step.stage!,
          ),
        ).toBe(true);
        expect(gate !== 'tyop' && step.stage! <= (gate ?? 's3') && step.stage! <= (pause ? 's1' : 's3')).toBe(true);
        const earlier = steps
          .slice(0, n)
          .filter((other) => other.action !== 'prune' && other.operator === step.operator);
        expect(earlier.every((other) => PHASES.indexOf(other.phase) <= PHASES.indexOf(step.phase))).toBe(true);
      }
      const isReady = status.conditions![0]!.status === 'True';
      expect(!isReady || (isUpUntil(() => true) && status.deployedVersion === index.version)).toBe(true);
      return isReady;
    }

    for (const next of events) {
      const all = [...model.objects];
      if (next.is === 'pass') checkedPass();
      if (next.is === 'crash') checkedPass(next.after);
      if (next.is === 'rollouts')
        model.all('Deployment').forEach((live, n) => model.report(live, n === next.stuck ? 'stuck' : 'complete'));
      if (next.is === 'ship') model.ship(payloads[next.which]!);
      if (next.is === 'gate') model.installation.updateTargetStage = next.value;
      if (next.is === 'pause') model.installation.deploymentStage = next.isOn ? 'infrastructure-only' : undefined;
      if (next.is === 'delete' && all.length > 0) model.objects.delete(all[next.which % all.length]![0]);
    }

    Object.assign(model.installation, { updateTargetStage: undefined, deploymentStage: undefined });
    for (let n = 0; n < 30 && !checkedPass(); n++)
      model.all('Deployment').forEach((live) => model.report(live, 'complete'));
    const names = (objects: readonly any[]) =>
      new Set(objects.filter(({ kind }) => kind !== 'Widget').map((o) => `${o.kind} ${o.name ?? o.metadata.name}`));
    expect(checkedPass()).toBe(true);
    expect(names([...model.objects.values()])).toEqual(names(model.bundledPayload.index.objects));
  });
  fc.assert(property, { numRuns: RUNS, seed: 1 });
});

function hasUid(records: readonly any[], ref: any) {
  return records.some(({ kind, name, uid }) => kind === ref.kind && name === ref.name && uid);
}
