import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CONFIG_MAP } from '../../core/kube/kinds.ts';
import { stringifyYaml } from '../../core/yaml/writer.ts';
import { replay, settle, target } from './install.ts';
import { bindata, costOf, withCluster, type Cost } from './measure.ts';
import type { Project } from './project.ts';
import type { Result } from './results.ts';
import type { Scenario } from './scenario.ts';

const COPIES = 10;

type Costs = Readonly<Record<string, Cost>>;

function growth(once: Costs, many: Costs): Result[] {
  return Object.entries(many).flatMap(([name, cost]): Result[] => {
    const row = { work: `${COPIES}x: ${name}`, limit: COPIES };
    const { seconds = NaN, megabytes = NaN } = once[name] ?? {};
    return [
      { ...row, unit: 's' as const, ours: cost.seconds, peer: { name: 'time at 1x', value: seconds } },
      { ...row, unit: 'MB' as const, ours: cost.megabytes, peer: { name: 'peak memory at 1x', value: megabytes } },
    ].filter(({ ours }) => !Number.isNaN(ours));
  });
}

/** Takes each cost once for the project as it is, and once for ten times its size. */
function growthOf(costsOf: (project: Project) => Promise<Costs>): Scenario {
  return async ({ project, multiplied }) => growth(await costsOf(project), await costsOf(multiplied(COPIES)));
}

const tenfoldOperators = growthOf(async (project) => {
  for (const folder of [project.cache, project.payload]) rmSync(folder, { recursive: true, force: true });
  return {
    'generate, empty cache': await costOf(project.generate),
    'generate --check': await costOf([...project.generate, '--check']),
    report: await costOf(['report', project.payload]),
  };
});

/** One operator with nothing but ConfigMaps. */
function configMaps({ folder }: Project, count: number): string[] {
  const [config, source] = [join(folder, `../maps-${count}/bindata.yaml`), join(folder, `../maps-${count}/all.yaml`)];
  const objects = Array.from({ length: count }, (_item, n) => ({ ...CONFIG_MAP, metadata: { name: `c${n}` } }));
  const operators = [{ name: 'maps', source: { path: 'all.yaml' } }];
  mkdirSync(dirname(config));
  writeFileSync(config, stringifyYaml({ name: 'maps', controller: { image: 'registry.example.com/init' }, operators }));
  writeFileSync(source, objects.map(stringifyYaml).join('---\n'));
  return ['generate', '--config', config, '--cache-dir', join(dirname(config), 'cache')];
}

export const tenfold: Scenario = async (setting) => {
  const costsAt = async (copies: number): Promise<Costs> => ({
    'generate, 2,400 ConfigMaps at 1x': await costOf(configMaps(setting.project, 2400 * copies)),
  });
  return [...(await tenfoldOperators(setting)), ...growth(await costsAt(1), await costsAt(COPIES))];
};

export const tenfoldApply = growthOf(async (project) => {
  await bindata(project.generate);
  const floor = await withCluster((cluster) => replay(project, cluster));
  return withCluster(async (cluster) => {
    const apply = ['apply', '--no-wait', '--timeout', '30m', ...target(project, cluster)];
    const cold = await costOf(apply);
    await settle(cluster);
    return {
      'floor: the files replayed': { seconds: floor, megabytes: NaN },
      'apply --no-wait, empty cluster': cold,
      'apply --no-wait, nothing to do': await costOf(apply),
    };
  });
});
