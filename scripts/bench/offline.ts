import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { CRD } from '../../core/kube/kinds.ts';
import { isKind } from '../../core/kube/object.ts';
import { run } from '../cluster/processes.ts';
import { readIndex } from '../program.ts';
import { bindata, inTurns, seconds } from './measure.ts';
import { bumpTypicalOperator } from './project.ts';
import type { Scenario } from './scenario.ts';

export const generate: Scenario = async ({ project, rounds }) => {
  const [cold = NaN, changed = NaN, check = NaN, kustomize = NaN] = await inTurns(rounds(5), [
    () => {
      for (const folder of [project.cache, project.payload]) rmSync(folder, { recursive: true, force: true });
      return seconds(() => bindata(project.generate));
    },
    () => {
      bumpTypicalOperator(project);
      return seconds(() => bindata(project.generate));
    },
    () => seconds(() => bindata([...project.generate, '--check'])),
    () => seconds(() => run('kustomize', ['build', project.payload])),
  ]);
  const peer = { name: 'kustomize build', value: kustomize };
  return [
    { work: 'generate, empty cache', unit: 's', ours: cold, peer, limit: 0.25 },
    { work: 'generate, one operator changed', unit: 's', ours: changed, peer, limit: 0.12 },
    { work: 'generate --check, nothing changed', unit: 's', ours: check, peer, limit: 0.05 },
  ];
};

export const report: Scenario = async ({ project, rounds }) => {
  const crds = readIndex(project.payload).objects.filter((object) => isKind(object, CRD));
  const files = crds.map(({ file }) => join(project.payload, file));
  const loop = 'for file; do yq -o=json -I=0 "$file" | wc -c; done';
  const [ours = NaN, yq = NaN] = await inTurns(rounds(5), [
    () => seconds(() => bindata(['report', project.payload])),
    () => seconds(() => run('bash', ['-eo', 'pipefail', '-c', loop, 'bash', ...files])),
  ]);
  return [{ work: 'report, sizes of all CRDs', unit: 's', ours, peer: { name: 'yq | wc -c', value: yq }, limit: 0.12 }];
};
