import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { report } from '../../report/report.ts';
import { scratch, writeFiles } from '../support/cli.ts';
import { crd, text, yaml } from '../support/report.ts';
import { ROOT } from '../support/shared.ts';
import { commit, repository } from './repository.ts';

const FILE = 'bindata.accepted';
const having = (...names) => yaml(crd(Object.fromEntries(names.map((name) => [name, text()]))));
const verdictIn = async (cwd, base, options = {}) => (await report({ cwd, path: 'crds', base, ...options })).verdict;
const recordIn = (cwd) => readFileSync(join(cwd, FILE), 'utf8');

test('a record accepts its own bump, and nothing in a later one', async () => {
  const cwd = repository({ 'crds/a.yaml': having('a', 'b') });
  writeFiles(cwd, { 'crds/a.yaml': having('b') });
  expect([await verdictIn(cwd, 'HEAD'), await verdictIn(cwd, 'HEAD', { accept: true })]).toEqual(['fail', 'review']);
  expect(recordIn(cwd)).toContain('- field-removed:widgets.example.com/v1/spec.a\n');
  commit(cwd);
  expect(await verdictIn(cwd, 'HEAD~1')).toBe('review');

  writeFiles(cwd, { 'crds/a.yaml': having('b', 'c') });
  expect(await report({ cwd, path: 'crds', base: 'HEAD~1' })).toMatchObject({
    verdict: 'fail',
    notes: [`${FILE} has no entry for this bump, and accepts nothing here.`],
  });

  // The field comes back, and goes again in a bump that has the very same digests.
  commit(cwd, { 'crds/a.yaml': having('a', 'b') });
  writeFiles(cwd, { 'crds/a.yaml': having('b') });
  expect(await verdictIn(cwd, 'HEAD')).toBe('fail');
  await verdictIn(cwd, 'HEAD', { accept: true });
  expect(await verdictIn(cwd, 'HEAD')).toBe('review');
});

test('reports share the file, a deleted line counts again, and a bump without breaks leaves nothing', async () => {
  const cwd = scratch({ 'old/a.yaml': having('a', 'b'), 'crds/a.yaml': having(), 'more/a.yaml': having('a') });
  for (const path of ['crds', 'more']) await verdictIn(cwd, 'old', { path, accept: true });
  expect([await verdictIn(cwd, 'old'), await verdictIn(cwd, 'old', { path: './more/' })]).toEqual(['review', 'review']);
  writeFiles(cwd, { [FILE]: recordIn(cwd).replace(/.*spec\.a\n/, '') });
  expect(await verdictIn(cwd, 'old')).toBe('fail');
  for (const path of ['crds', 'more']) await verdictIn(cwd, path, { path, accept: true });
  expect(existsSync(join(cwd, FILE))).toBe(false);
});

/** What format 1 stored. Never rewrite it. */
function sample() {
  const cwd = scratch();
  cpSync(join(ROOT, 'test/cases/accepted/1'), cwd, { recursive: true });
  return cwd;
}

test('format 1 is read, also as Windows saves it', async () => {
  const cwd = sample();
  expect(await verdictIn(cwd, 'old')).toBe('review');
  for (const file of [FILE, 'crds/widget.yaml']) {
    writeFiles(cwd, { [file]: `\ufeff${readFileSync(join(cwd, file), 'utf8').replaceAll('\n', '\r\n')}` });
  }
  expect(await verdictIn(cwd, 'old')).toBe('review');
});

test.each([
  ['formatVersion: 1', 'formatVersion: 2', /format version 2 is newer[^]*Upgrade bindata/],
  ['bumps:', 'bump:', /bindata.accepted: not a record of accepted breaks[^]*--accept/],
  ['path: crds', 'path:', /bindata.accepted:5: this entry lacks its path/],
  ['bumps:', '<<<<<<< HEAD\nbumps:', /bindata.accepted:\d+/],
])('with "%s" as "%s" it is refused, and not overwritten', async (good, bad, message) => {
  const cwd = sample();
  const content = recordIn(cwd).replace(good, bad);
  writeFiles(cwd, { [FILE]: content });
  for (const accept of [false, true]) await expect(verdictIn(cwd, 'old', { accept })).rejects.toThrow(message);
  expect(recordIn(cwd)).toBe(content);
});

test.each([
  ['served: true', 'served: false', 'no served version'],
  ['storage: true', 'storage: false', 'no storage version'],
  [/ {2}versions:[^]*/, '  versions: []\n', 'no served version'],
])('a CRD with %s as %j cannot be accepted, but may be repaired', async (good, bad, message) => {
  const cwd = scratch({ 'old/a.yaml': having(), 'crds/a.yaml': having().replace(good, bad) });
  await expect(verdictIn(cwd, 'old', { accept: true })).rejects.toThrow(
    `crds/a.yaml: the CRD widgets.example.com has ${message}`,
  );
  expect(await verdictIn(cwd, 'crds', { path: 'old' })).toBe('pass');
});
