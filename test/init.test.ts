import { cpSync, existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseYaml } from '../core/yaml/yaml.ts';
import { freePort } from '../scripts/cluster/processes.ts';
import { bindata, run, scratch } from './support/cli.ts';
import { commitAll, git, newRepository } from './support/git.ts';
import { scriptedRegistry } from './support/scripted-registry.ts';
import { ROOT } from './support/shared.ts';
import { filesIn } from './support/sources.ts';

const example = (name: string) => join(ROOT, 'examples', name);
const read = (folder: string, file: string) => readFileSync(join(folder, file), 'utf8');
const configIn = (folder: string): any => parseYaml(read(folder, 'bindata.yaml'), 'bindata.yaml')[0]!.value;
const make = (cwd: string, ...args: string[]) => run('make', ['--silent', ...args], { cwd });
const settings = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n';

async function init(cwd: string, ...args: string[]) {
  const result = await bindata(['init', ...args], { cwd });
  expect(result.code, result.stderr).toBe(0);
  return result;
}

test('a folder, an image and a git URL become a project in which "make bindata" works', async () => {
  const cwd = join(scratch(), 'My Platform');
  cpSync(example('shop-operator'), join(cwd, 'shop operator/bundle'), { recursive: true });
  const registry = await scriptedRegistry();
  const { image } = await registry.push('v1', filesIn(example('database-operator')));
  const { folder, url } = await newRepository({ 'go.mod': '' });
  cpSync(example('queue-operator'), join(folder, 'config'), { recursive: true });
  const commit = await commitAll(folder);
  const chart = await newRepository({
    'charts/a/Chart.yaml': 'apiVersion: v2\nname: a\nversion: 1.0.0',
    'charts/a/templates/a.yaml': settings,
  });
  await git(chart.folder, 'tag', '1.10');

  await init(cwd, 'shop operator', image, `queue=${url}`, `db=${chart.url}#1.10`);

  expect(configIn(cwd)).toMatchObject({ name: 'my-platform', protect: true });
  expect(configIn(cwd).defaults).toMatchObject({
    operatorConditionName: 'auto',
    aggregatedRoles: true,
    authDelegation: true,
  });
  expect(configIn(cwd).operators).toEqual([
    { name: 'shop-operator', source: { path: 'shop operator/bundle' }, format: 'bundle' },
    { name: 'db', source: { image }, format: 'bundle' },
    { name: 'queue', source: { git: url, commit }, format: 'kustomize' },
    {
      name: 'db-2',
      source: { git: chart.url, ref: '1.10', path: 'charts/a' },
      format: 'helm',
      hooks: 'run',
      capabilities: 'exact',
      generatedSecrets: [],
    },
  ]);
  expect(await make(cwd, 'bindata', 'bindata-check')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('4 operators'),
  });
});

test('without sources it works too, wherever the project is moved, with a schema for editors', async () => {
  const first = join(scratch(), '日本');
  mkdirSync(first);
  await init(first);
  const cwd = join(scratch(), 'moved');
  renameSync(first, cwd);

  expect(await make(cwd, 'bindata')).toMatchObject({ code: 0, stdout: expect.stringContaining('platform') });
  const schema = /\$schema=(.+)/.exec(read(cwd, 'bindata.yaml'))![1]!;
  expect(JSON.parse(read(cwd, schema))).toEqual(JSON.parse(read(ROOT, 'schemas/config.schema.json')));
  expect(JSON.parse(read(cwd, 'renovate.json'))).toMatchObject(JSON.parse(read(ROOT, 'renovate/default.json')));
  expect(await run('actionlint', ['.github/workflows/bindata.yaml'], { cwd })).toMatchObject({ code: 0, stdout: '' });
});

test('the image is tagged as install/ expects, and its entry point finds the payload', async () => {
  const cwd = scratch();
  await init(cwd, '--name', 'shop', '--image', 'registry.example.com/shop');
  await make(cwd, 'bindata');
  const image = `registry.example.com/shop:${JSON.parse(read(cwd, 'bindata/index.json')).version}`;
  const { stdout } = await make(cwd, 'bindata-push', 'CONTAINER_TOOL=echo');
  expect(stdout).toContain(`build --file Dockerfile --tag ${image} .\npush ${image}\n`);

  const [root, dockerfile] = [scratch(), read(cwd, 'Dockerfile')];
  for (const [, from, to] of dockerfile.matchAll(/^COPY \S+ (\S+) (\S+)$/gm)) {
    expect(read(cwd, 'Dockerfile.dockerignore')).toContain(`!${from}\n`);
    cpSync(join(cwd, from!), join(root, to!), { recursive: true });
  }
  const [node, program] = JSON.parse(/^ENTRYPOINT (.+)/m.exec(dockerfile)![1]!);
  expect((await run(node, [join(root, program), 'images', '--payload', join(root, 'bindata')])).stdout).toBe(
    `${image}\n`,
  );
  expect(dockerfile).toMatch(/^USER [1-9]\d*/m);
});

test("it overwrites nothing, and puts its own beside a project's Makefile, Dockerfile and Renovate config", async () => {
  const own = {
    Makefile: 'all:\n\ttrue\n',
    Dockerfile: 'FROM scratch\nCOPY bindata /bindata\n',
    '.github/renovate.json5': '{}',
  };
  const cwd = scratch(own);
  const { stdout } = await init(cwd);
  expect(filesIn(cwd)).toMatchObject(own);
  expect(existsSync(join(cwd, 'renovate.json'))).toBe(false);
  expect(stdout).toMatch(/Add "include bindata.mk" to the end of Makefile[^]*"extends" in .github\/renovate.json5/);
  const built = await make(cwd, '--file=bindata.mk', 'bindata', 'bindata-image', 'CONTAINER_TOOL=echo');
  expect(built.stdout).toContain('--file bindata.Dockerfile');
});

test("in a subfolder it writes at the repository's top a workflow that runs, one for each project", async () => {
  const { folder } = await newRepository({ 'README.md': '' });
  for (const [subfolder, name] of [
    ['deploy', 'bindata'],
    ["other/Ann's edge", 'bindata-other-ann-s-edge'],
  ] as const) {
    const cwd = join(folder, subfolder);
    mkdirSync(cwd, { recursive: true });
    await init(cwd);
    const renovate = JSON.parse(
      subfolder === 'deploy' ? read(folder, 'renovate.json') : read(cwd, '.bindata/renovate.json'),
    );
    const file = `.github/workflows/${name}.yaml`;
    const steps = (parseYaml(read(folder, file), file)[0]!.value as any).jobs.payload.steps.flatMap(
      (it) => it.run ?? [],
    );
    const job = scratch({ event: '{}' });
    const env = {
      GITHUB_EVENT_PATH: join(job, 'event'),
      GITHUB_OUTPUT: join(job, 'output'),
      GITHUB_STEP_SUMMARY: undefined,
    };
    const script = [...renovate.postUpgradeTasks.commands, ...steps].join('\n');
    expect(await run('bash', ['-ec', script], { cwd: folder, env })).toMatchObject({ code: 0 });
    expect(read(job, 'output')).toBe('verdict=pass\n');
    expect(await run('actionlint', [file], { cwd: folder })).toMatchObject({ code: 0, stdout: '' });
  }
});

test('a second run changes nothing, and says that its sources were not added', async () => {
  const cwd = scratch();
  await init(cwd, example('dashboard'));
  const before = filesIn(cwd);
  const { stdout, stderr } = await init(cwd, example('shop-operator'), '--format=json');
  expect(filesIn(cwd)).toEqual(before);
  expect(JSON.parse(stdout).created).toEqual([]);
  expect(stderr).toContain('exists already');
});

test('the folder of the project can be the source', async () => {
  const cwd = scratch({ 'settings.yaml': settings });
  await init(cwd, '.');
  expect(await make(cwd, 'bindata', 'bindata-check')).toMatchObject({ code: 0 });
});

test('a source that cannot be reached is written with a warning, and without its credentials', async () => {
  const [cwd, host] = [scratch(), `127.0.0.1:${await freePort()}`];
  const { stderr } = await init(cwd, `http://robot:sesame@${host}/db.git#v1.0`);
  expect(configIn(cwd).operators).toEqual([{ name: 'db', source: { git: `http://${host}/db.git`, ref: 'v1.0' } }]);
  expect(stderr).toMatch(/credentials in its URL are left out[^]*cannot fetch/);
  expect(stderr).not.toContain('sesame');
});

test.each([[['operators/absent']], [['--name', 'Not valid']], [['--image', 'not valid']]])(
  '%j exits 2 and writes nothing',
  async (args) => {
    const cwd = scratch();
    expect(await bindata(['init', ...args], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/^error: /),
    });
    expect(filesIn(cwd)).toEqual({});
  },
);
