import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, test } from 'vitest';
import schema from '../../schemas/report.schema.json' with { type: 'json' };
import { bindata, scratch, writeFiles } from '../support/cli.ts';
import { binding, crd, deployment, heavy, role, rule, text, yaml } from '../support/report.ts';
import { commit, git, repository } from './repository.ts';

const validate = new Ajv({ allErrors: true }).compile(schema);

async function json(cwd, ...args) {
  const { code, stdout, stderr } = await bindata(['report', '--format=json', ...args], { cwd });
  expect(stderr).toBe('');
  const report = JSON.parse(stdout);
  expect(validate(report) || validate.errors).toBe(true);
  return { code, ...report };
}

const WIDGET = yaml(crd({ size: text() }));
const BROKEN = yaml(crd({}));
const REMOVAL = { code: 1, breaks: [{ id: 'field-removed:widgets.example.com/v1/spec.size' }] };

describe('without a payload or config', () => {
  test('finds CRDs in any file of a folder, and passes over what is none', async () => {
    const cwd = scratch({
      'bases/two.yml': yaml(deployment(), crd({ a: heavy(100) }, 'as')),
      'bases/list.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [crd({ a: heavy(50) }, 'bs')] }),
      'bases/windows.yaml': Buffer.from(`\ufeff${yaml(crd({}, 'cs')).replaceAll('\n', '\r\n')}`, 'utf16le'),
      'patches/webhook.yaml': yaml({ ...crd({}, 'as'), spec: { conversion: { strategy: 'Webhook' } } }),
      'patches/names.yaml': yaml({ ...crd({}, 'as'), spec: { names: { shortNames: ['a'] } } }),
      'kustomization.yaml': 'resources: [bases]\n',
      'index.json': '[]',
      'chart/service.yaml': 'apiVersion: v1\nname: {{ .Values.name }}\n',
      'node_modules/a/crd.yaml': WIDGET,
    });
    expect(await json(cwd, '.')).toMatchObject({
      code: 0,
      crds: [{ file: 'bases/two.yml' }, { file: 'bases/list.json' }, { bytes: JSON.stringify(crd({}, 'cs')).length }],
      notes: [expect.stringContaining('Left out ./chart/service.yaml')],
    });
  });

  const { apiVersion, kind, ...untyped } = crd({});
  test.each([
    ['a JSON array', JSON.stringify([crd({})])],
    ['JSON objects in a row', `${JSON.stringify(deployment())}\n${JSON.stringify(crd({}))}\n`],
    ["the API server's own list", JSON.stringify({ apiVersion, kind: `${kind}List`, items: [untyped] })],
  ])('reads %s, as generate does', async (_form, content) => {
    const cwd = scratch({ 'old/a.yaml': WIDGET, 'new/a.json': content });
    expect(await json(cwd, 'new', '--base=old')).toMatchObject(REMOVAL);
  });

  test('two copies of a CRD are both measured, and each is compared with its own past', async () => {
    const cwd = scratch({ 'old/a.yaml': BROKEN, 'old/b.yaml': WIDGET, 'new/a.yaml': BROKEN, 'new/b.yaml': BROKEN });
    expect(await json(cwd, 'new', '--base=old')).toMatchObject({ ...REMOVAL, total: { crds: 2 } });
  });

  test('takes the severity that fails from the config, unless a flag names one', async () => {
    const operators = [{ name: 'a', source: { path: 'new' } }];
    const config = JSON.stringify({ name: 'shop', operators, report: { failOn: 'never' } });
    const cwd = scratch({ 'old/a.yaml': WIDGET, 'new/a.yaml': BROKEN, 'bindata.yaml': config });
    expect(await json(cwd, 'new', '--base=old')).toMatchObject({ code: 0, verdict: 'review' });
    expect(await json(cwd, 'new', '--base=old', '--fail-on=data-loss')).toMatchObject(REMOVAL);
  });

  test('compares two files, whatever they are called and however they are written', async () => {
    const cwd = scratch({ a: WIDGET, 'same.json': JSON.stringify(crd({ size: text() })), 'b.yaml': BROKEN });
    expect(await json(cwd, 'b.yaml', '--base=a')).toMatchObject(REMOVAL);
    expect(await json(cwd, 'same.json', '--base=a')).toMatchObject({ code: 0, objects: { changed: [] } });
  });

  test.each([
    [[], /^error: bindata: no such file or folder\n.*bindata generate/],
    [['other'], /^error: other: holds no CRD/],
    [['bad'], /^error: bad\/a.yaml:\d+: .*\n.*\nerror: bad\/b.yaml:\d+: the alias/],
    [['nameless.yaml'], /^error: nameless.yaml:1: this CRD is incomplete/],
    [['unserved.yaml'], /^error: unserved.yaml: the CRD widgets.example.com has no served version/],
    [['good', '--accept'], /no breaks to accept without a base/],
    [['good', '--fail-on=all'], /data-loss, breaking, behaviour, never/],
    [['good', '--base=missing'], /is no path, and cannot be a git ref/],
    [['good', '--base='], /the base is empty/],
    [['good', '--red=big'], /"big" is not a size/],
    [['good', '--fail-at=green'], /yellow, orange, red, never/],
    [['good', '--explain=widget.example.com'], /Did you mean "widgets.example.com"/],
    [['good', '--output=good/a.yaml'], /cannot write the report/],
    [['good', '--github'], /GITHUB_EVENT_PATH is not set/],
  ])('%j is bad input', async (args, message) => {
    const cwd = scratch({
      'good/a.yaml': WIDGET,
      'nameless.yaml': yaml({ ...crd({}), metadata: {} }),
      'unserved.yaml': WIDGET.replace('served: true', 'served: false'),
      'other/a.yaml': yaml(deployment()),
      'bad/a.yaml': `${WIDGET}\t[`,
      'bad/b.yaml': `${WIDGET}\nmore: *unknown\n`,
    });
    const result = await bindata(['report', ...args], { cwd, env: { GITHUB_EVENT_PATH: undefined } });
    expect(result).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  });
});

test('--output writes every format, also when the report fails', async () => {
  const rights = [role('a', [rule('secrets', ['get'])]), binding('a')];
  const cwd = scratch({
    'old.yaml': yaml(crd({ size: text() }), deployment()),
    'new.yaml': yaml(crd({ pod: heavy(2000) }), deployment({ hostPID: true }, { app: 'other' }), ...rights),
  });
  const args = ['new.yaml', '--base=old.yaml', '--yellow=1k'];
  const { code, stdout } = await bindata(['report', ...args, '--output=out/report'], { cwd });
  const written = (file) => readFileSync(join(cwd, 'out/report', file), 'utf8');
  expect(readdirSync(join(cwd, 'out/report'))).toEqual([
    'badge.json',
    'report.html',
    'report.json',
    'report.md',
    'report.txt',
  ]);
  expect(written('report.txt')).toBe(stdout);
  expect(stdout).toContain('FAIL: Do not merge yet');
  expect({ code, ...JSON.parse(written('report.json')) }).toEqual(await json(cwd, ...args));
  expect(JSON.parse(written('badge.json'))).toEqual({
    schemaVersion: 1,
    label: 'largest CRD',
    message: '2.4 KiB',
    color: 'yellow',
  });
});

describe('a git ref as the base', () => {
  test('is read without touching the work tree, for a folder or a file, from any folder', async () => {
    const cwd = repository({ 'my crds/[a] ü.yaml': WIDGET, 'my crds/a ü.yaml': yaml(crd({}, 'gadgets')) });
    writeFiles(cwd, { 'my crds/[a] ü.yaml': BROKEN });
    const state = () => [readFileSync(join(cwd, '.git/index')), readFileSync(join(cwd, 'my crds/[a] ü.yaml'))];
    const before = state();
    expect(await json(cwd, 'my crds', '--base=main')).toMatchObject(REMOVAL);
    expect(await json(join(cwd, 'my crds'), '[a] ü.yaml', '--base=HEAD')).toMatchObject(REMOVAL);
    expect(await json(scratch(), cwd, '--base=HEAD')).toMatchObject(REMOVAL);
    expect(state()).toEqual(before);
  });

  test('follows links as the work tree does', async () => {
    const cwd = repository({ 'source/widget.yaml': WIDGET, 'crds/README': '' });
    symlinkSync('../source/widget.yaml', join(cwd, 'crds/widget.yaml'));
    symlinkSync('nowhere', join(cwd, 'crds/dangling.yaml'));
    commit(cwd);
    writeFiles(cwd, { 'source/widget.yaml': BROKEN });
    expect(await json(cwd, 'crds', '--base=HEAD')).toMatchObject(REMOVAL);
  });

  test('that lacks the path makes everything new, and deleting the last CRD is a break', async () => {
    const cwd = repository({ 'old/a.yaml': WIDGET });
    writeFiles(cwd, { 'new/a.yaml': WIDGET });
    rmSync(join(cwd, 'old/a.yaml'));
    expect(await json(cwd, 'new', '--base=HEAD')).toMatchObject({
      code: 0,
      base: { found: false },
      crds: [{ status: 'added' }],
    });
    expect(await json(cwd, 'old', '--base=HEAD')).toMatchObject({ code: 1, breaks: [{ change: 'crd-removed' }] });
  });

  test('that is also a path is refused', async () => {
    const cwd = repository({ 'main/a.yaml': WIDGET });
    expect((await bindata(['report', '.', '--base=main'], { cwd })).stderr).toContain(
      '"./main" for the path, or "main^0"',
    );
  });

  test.each(['origin/main', 'main', 'HEAD~1', 'a commit'])(
    '%s, which a shallow clone lacks, comes with a command that fetches it',
    async (name) => {
      const origin = repository({ 'a.yaml': WIDGET });
      const base = name === 'a commit' ? git(origin, 'rev-parse', 'HEAD') : name;
      git(origin, 'switch', '--create', 'change');
      commit(origin, { 'a.yaml': BROKEN });
      const cwd = scratch();
      git(cwd, 'clone', '--depth=1', `file://${origin}`, '.');

      const { code, stderr } = await bindata(['report', '.', '--base', base], { cwd });
      expect([code, stderr]).toEqual([2, expect.stringContaining('in this shallow clone')]);
      execFileSync('git', /"git (fetch[^"]*)"/.exec(stderr)[1].split(' '), { cwd, stdio: 'pipe' });
      expect(await json(cwd, '.', '--base', base)).toMatchObject(REMOVAL);
    },
  );
});
