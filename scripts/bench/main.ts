import { existsSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { suggest } from '../../core/problems.ts';
import { run, temporaryFolder } from '../cluster/processes.ts';
import { ROOT, runScript } from '../program.ts';
import { controller } from './controller.ts';
import { converged, install } from './install.ts';
import { bindata } from './measure.ts';
import { mirror, mirrorLarge, publish } from './images.ts';
import { migration } from './migration.ts';
import { generate, report } from './offline.ts';
import { createProject } from './project.ts';
import { resultTable, type Result } from './results.ts';
import { tenfold, tenfoldApply } from './scale.ts';
import type { Scenario, Setting } from './scenario.ts';

const BY_DEFAULT = { generate, report, install, converged, controller, tenfold, publish, mirror };
// The others cost minutes of CPU time, and the last one gigabytes of memory.
const SCENARIOS = new Map(
  Object.entries({ ...BY_DEFAULT, 'mirror-large': mirrorLarge, migration, 'tenfold-apply': tenfoldApply }),
);
const CONFIG = resolve(process.env['BINDATA_SHARED'] ?? join(ROOT, '../shared'), 'configs/openstack-new.yaml');

function readArguments(): { scenarios: [string, Scenario][]; rounds: number | undefined } {
  const { values, positionals } = parseArgs({ options: { rounds: { type: 'string' } }, allowPositionals: true });
  const known = [...SCENARIOS.keys()];
  const names = positionals.flatMap((argument) => argument.split(','));
  const unknown = names.find((name) => !SCENARIOS.has(name));
  if (unknown !== undefined) throw new Error(`There is no benchmark "${unknown}". ${suggest(unknown, known)}`);
  if (!/^[1-9]\d*$/.test(values.rounds ?? '1')) throw new Error('ROUNDS must be a whole number above 0.');
  return {
    scenarios: [...SCENARIOS].filter(([name]) => (names.length === 0 ? name in BY_DEFAULT : names.includes(name))),
    rounds: values.rounds === undefined ? undefined : Number(values.rounds),
  };
}

async function describeMachine(): Promise<string> {
  const peers = {
    'kube-apiserver': '--version',
    etcd: '--version',
    kubectl: 'version --client',
    kustomize: 'version',
    yq: '--version',
    crane: 'version',
  };
  const versions = await Promise.all(
    Object.entries(peers).map(
      async ([name, args]) => `${name} ${/\d+\.\d+\.\d+/.exec(await run(name, args.split(' ')))?.[0]}`,
    ),
  );
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${hardware}\nNode ${process.versions.node}, ${versions.join(', ')}`;
}

await runScript(async () => {
  const { scenarios, rounds } = readArguments();
  if (!existsSync(CONFIG)) {
    throw new Error(`The benchmarks need ${CONFIG}. Set BINDATA_SHARED to the folder with configs/ and corpus/.`);
  }
  // Node reads this file at every start, before any of our code. It is a setting of some machines, and no server here needs it.
  delete process.env['NODE_EXTRA_CA_CERTS'];
  const folder = temporaryFolder('bindata-bench-');
  const setting: Setting = {
    project: createProject(CONFIG, join(folder.path, 'project')),
    multiplied: (copies) => createProject(CONFIG, join(folder.path, `project-${copies}`), copies),
    rounds: (byDefault) => rounds ?? byDefault,
  };
  await bindata(setting.project.generate);

  console.log(`${await describeMachine()}\n`);
  const results: Result[] = [];
  try {
    for (const [name, scenario] of scenarios) {
      console.error(`Measuring ${name}`);
      results.push(...(await scenario(setting)));
    }
  } finally {
    console.log(`\n${resultTable(results)}`);
    folder.remove();
  }
});
