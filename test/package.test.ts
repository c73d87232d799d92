import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { run, scratch, writeFiles, type RunOptions } from './support/cli.ts';
import { startCluster, type TestCluster } from './support/cluster.ts';
import { commitAll, git, newRepository } from './support/git.ts';
import { openRegistry, pushImage } from './support/images.ts';
import { ROOT, SOAK_ONLY } from './support/shared.ts';

const NPM = { npm_config_audit: 'false', npm_config_fund: 'false', npm_config_prefer_offline: 'true' };

let checkout: Awaited<ReturnType<typeof newRepository>>;
let cluster: TestCluster;

async function shell(script: string, { cwd, env }: RunOptions) {
  const result = await run('bash', ['-ec', script], { cwd, env: { ...NPM, KUBECONFIG: cluster.kubeconfig, ...env } });
  expect(result.code, `${script}\n${result.stdout}${result.stderr}`).toBe(0);
  return result.stdout;
}

async function isReady(name: string) {
  const { status } = await cluster.get(`/apis/bindata.dev/v1alpha1/installations/${name}`);
  return status.conditions.find(({ type }: any) => type === 'Ready').status === 'True';
}

beforeAll(async () => {
  // A repository of the files as they are now, committed or not.
  checkout = await newRepository({});
  const files = (await git(ROOT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard')).split('\0');
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name)))) {
    cpSync(join(ROOT, file), join(checkout.folder, file));
  }
  await commitAll(checkout.folder);
  cluster = await startCluster();
});

test('the commands of docs/getting-started.md install the package from "npm pack", and the operators with it', async () => {
  const { host } = await openRegistry();
  const base = await pushImage(`${host}/node`, [['bin/node', { type: 'file', mode: 0o755 }]]);
  const page = readFileSync(join(ROOT, 'docs/getting-started.md'), 'utf8').replace(
    '  image: registry.example.com/platform-init\n',
    `  image: ${host}/platform-init\n  base: ${base}\n`,
  );
  expect(page, 'or the default base would be pulled').toContain(base);
  const [install, ...steps] = [...page.matchAll(/^```(sh|yaml)\n([^]*?)^```/gm)].map(([, language, text]) =>
    language === 'yaml'
      ? `cat > bindata.yaml <<'END'\n${text}END`
      : text!.replace(/^(.+?) +# exits (\d).*/gm, 'code=0; $1 || code=$$?; test $$code = $2'),
  );
  const prefix = scratch({ gitconfig: '[user]\nname = Test\nemail = test@example.com\n' });
  await shell(install!, { cwd: checkout.folder, env: { npm_config_prefix: prefix } });
  expect(readdirSync(join(prefix, 'lib/node_modules/kube-bindata'))).toEqual(
    expect.arrayContaining(['gitops', 'renovate', 'schemas', 'templates']),
  );

  const cwd = scratch();
  cpSync(join(ROOT, 'examples'), cwd, { recursive: true });
  const PATH = `${join(prefix, 'bin')}${delimiter}${process.env['PATH']}`;
  const env = { PATH, GIT_CONFIG_GLOBAL: join(prefix, 'gitconfig') };
  expect(await shell(steps.join('\n'), { cwd, env })).toContain(`${host}/platform-init@sha256:`);
  expect(await isReady('platform')).toBe(true);
  expect(await cluster.kubectl(['get', 'deployments', '--all-namespaces'])).toMatch(/database-operator.* 1\/1/);
});

describe('installed from a git URL', SOAK_ONLY, () => {
  const cwd = scratch({ 'package.json': '{"private": true, "type": "module"}' });
  const bindata = 'node_modules/.bin/bindata';

  beforeAll(async () => {
    await shell(`npm install --save-dev git+${checkout.url}`, { cwd });
    await shell(`${bindata} init --name from-git && ${bindata} generate`, { cwd });
  });

  test('init, generate and apply work', async () => {
    await shell(`${bindata} apply`, { cwd });
    expect(await isReady('from-git')).toBe(true);
    expect(await cluster.get('/api/v1/namespaces/from-git-system/configmaps/example')).toHaveProperty('data.greeting');
  });

  test('the API runs, and its types stand alone', async () => {
    const compilerOptions = { module: 'nodenext', target: 'es2023', strict: true, types: [], skipLibCheck: false };
    writeFiles(cwd, {
      'tsconfig.json': JSON.stringify({ compilerOptions, files: ['use.ts'] }),
      'use.ts': `
        import { generate, ProblemError, report } from 'kube-bindata';
        const { index, upToDate } = await generate({ check: true });
        const { verdict } = await report();
        const code = await generate({ config: 'absent.yaml' }).catch((e) => e instanceof ProblemError && e.exitCode);
        // @ts-expect-error: the result is typed.
        index.absent;
        console.log(index.name, upToDate, verdict, code);`,
    });
    const tsc = join(ROOT, 'node_modules/.bin/tsc');
    expect(await shell(`'${tsc}' && node use.js`, { cwd })).toBe('from-git true pass 2\n');
  });
});
