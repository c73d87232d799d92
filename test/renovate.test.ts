import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { parseYaml } from '../core/yaml/yaml.ts';
import { run, scratch, writeFiles } from './support/cli.ts';
import { commitAll, git } from './support/git.ts';
import { ROOT } from './support/shared.ts';

const HOME = join(ROOT, '.tools/renovate');
const NODE = join(HOME, 'node/bin/node');
const RENOVATE = join(HOME, 'node_modules/renovate');

const preset = readFileSync(join(ROOT, 'renovate/default.json'), 'utf8');
const config = readFileSync(join(ROOT, 'test/cases/renovate/bindata.yaml'), 'utf8');
const hex = (digit: string, length = 64) => digit.repeat(length);

function renovate(program: string, args: string[], cwd: string, input?: string) {
  const env = {
    PATH: `${join(HOME, 'node/bin')}${delimiter}${process.env['PATH']}`,
    LOG_FORMAT: 'json',
    RENOVATE_BASE_DIR: scratch(),
    RENOVATE_X_IGNORE_RE2: 'true',
  };
  return run(NODE, [program, ...args], { cwd, env, input });
}

describe('the preset, in the real Renovate', () => {
  const kustomization = 'images: [{name: registry.example.com/app, newTag: v1.0.0}]\n';
  const project = scratch({
    'renovate.json': preset,
    'bindata.yaml': config,
    'go.mod': 'module example.com/platform\n\nrequire example.com/identity/api v1.0.0\n',
    'bindata/install/kustomization.yaml': kustomization,
    'site/kustomization.yaml': kustomization,
    'edge/bindata.yaml': 'controller: {image: registry.example.com/init, base: "registry.example.com/node:22"}',
    'edge/bindata/base.lock': `# Commit it.\nregistry.example.com:5000/node:22@sha256:${hex('a')}\n`,
  });
  let found: Record<string, any[]>;
  const isOfBase = ({ packageFile }: any) => packageFile.startsWith('edge/');
  const pins = () =>
    ['jsonata', 'regex'].flatMap((manager) =>
      found[manager]!.filter((file) => !isOfBase(file)).flatMap(({ deps, ...file }) =>
        deps.map((dep: any, depIndex: number) => ({ ...file, ...dep, manager, depIndex })),
      ),
    );

  beforeAll(async () => {
    const args = ['--platform=local', '--dry-run=extract'];
    const { code, stdout } = await renovate(join(RENOVATE, 'dist/renovate.js'), args, project);
    if (code !== 0) throw new Error(stdout);
    const log = stdout.split('\n').flatMap((line) => (line.startsWith('{') ? JSON.parse(line) : []));
    found = log.find((entry) => entry.packageFiles).packageFiles;
  });

  test('is valid', async () => {
    const { code, stdout } = await renovate(join(RENOVATE, 'dist/config-validator.js'), ['--strict'], project);
    expect(code, stdout).toBe(0);
    expect(stdout).toContain('Validating renovate.json');
  });

  test('finds every pin, and nothing that only looks like one', () => {
    const describePin = (pin: any) =>
      [pin.datasource, pin.registryUrls?.[0], pin.packageName ?? pin.depName, pin.currentValue, pin.currentDigest]
        .filter(Boolean)
        .join(' ');
    expect(pins().map(describePin).toSorted()).toEqual([
      'docker registry.example.com/charts/backup 1.0.0',
      'docker registry.example.com/charts/logs 1.0.0',
      'docker registry.example.com/charts/metrics 1.0.0',
      `docker registry.example.com/db-bundle v1.0.0 sha256:${hex('a')}`,
      `docker registry.example.com/queue-bundle sha256:${hex('b')}`,
      'docker registry.example.com:5000/team/cache-bundle v1.0.0',
      `git-refs git@git.example.com:team/vault.git ${hex('d', 40)}`,
      'git-refs https://git.example.com/team/dns.git v1.0.0',
      `git-refs https://git.example.com/team/mesh.git v1.0.0 ${hex('c', 40)}`,
      `github-release-attachments example/certs v1.0.0 ${hex('e')}`,
      'github-releases example/storage 1.0.0',
      'github-tags example/balancer 1.0.0',
      'gitlab-tags example/gateway 1.0.0',
      'helm https://charts.example.com/stable ingress 1.0.0',
    ]);
    expect(found['gomod']![0].deps).toContainEqual(expect.objectContaining({ depName: 'example.com/identity/api' }));
  });

  test("finds the base of the controller's image, in the config and in its lock", () => {
    const bases = ['jsonata', 'regex'].flatMap((manager) =>
      found[manager]!.filter(isOfBase).flatMap(({ deps }) => deps),
    );
    expect(bases).toMatchObject([
      { depName: 'registry.example.com/node', currentValue: '22' },
      { depName: 'registry.example.com:5000/node', currentValue: '22', currentDigest: `sha256:${hex('a')}` },
    ]);
  });

  test('leaves the payload alone', () => {
    expect(found['kustomize']!.map(({ packageFile }) => packageFile)).toEqual(['site/kustomization.yaml']);
  });

  test('bumps each pin in its own source only, though all have the same version', async () => {
    const upgrades = pins().map((pin) => ({
      ...pin,
      autoReplaceGlobalMatch: true,
      newValue: pin.currentValue?.replace('1.0.0', '2.0.0'),
      newDigest: pin.currentDigest?.replace(/[a-e]{40,}/, (old: string) => hex('f', old.length)),
    }));
    const script = join(ROOT, 'test/support/renovate-bump.mjs');
    const input = JSON.stringify({ content: config, upgrades });
    const { code, stdout, stderr } = await renovate(script, [RENOVATE], scratch(), input);
    expect(code, stderr).toBe(0);

    const read = (text: string): any => parseYaml(text, 'bindata.yaml')[0]!.value;
    const before = read(config);
    const bumped = JSON.parse(stdout.trim().split('\n').at(-1)!).map((text: string) => {
      const { operators, ...rest } = read(text);
      expect({ ...rest, operators: [] }).toEqual({ ...before, operators: [] });
      const changed = operators.filter(
        (one: any, i: number) => JSON.stringify(one) !== JSON.stringify(before.operators[i]),
      );
      expect(changed).toHaveLength(1);
      expect(JSON.stringify({ ...changed[0].source, values: undefined })).not.toMatch(/1\.0\.0|[a-e]{40}/);
      return changed[0].name;
    });
    expect(new Set(bumped).size).toBe(14);
  });
});

describe('the workflow for a Renovate that may not run commands', () => {
  const file = join(ROOT, 'renovate/regenerate.yaml');

  test('passes actionlint', async () => {
    expect(await run('actionlint', [file])).toMatchObject({ code: 0, stdout: '' });
  });

  test('pushes a changed payload once, as an author whom the preset ignores', async () => {
    const workflow: any = parseYaml(readFileSync(file, 'utf8'), file)[0]!.value;
    const script = workflow.jobs.regenerate.steps.flatMap((step: any) => step.run ?? []).join('\n');
    const origin = scratch();
    await git(origin, 'init', '--bare');
    const clone = scratch();
    await git(clone, 'clone', origin, '.');
    writeFiles(clone, { Makefile: '.PHONY: bindata\nbindata:\n\trm -f bindata/old; echo new > bindata/new\n' });
    await commitAll(clone, { 'bindata/old': 'old' });
    await git(clone, 'push', '--set-upstream', 'origin', 'HEAD');

    for (const _again of [1, 2]) expect(await run('bash', ['-ec', script], { cwd: clone })).toMatchObject({ code: 0 });

    expect(await git(origin, 'ls-tree', '-r', '--name-only', 'main', 'bindata')).toBe('bindata/new');
    expect(await git(origin, 'log', '--format=%ae', 'main~1..main')).toBe(JSON.parse(preset).gitIgnoredAuthors[0]);
    expect(await git(origin, 'rev-list', '--count', 'main')).toBe('2');
  });
});
