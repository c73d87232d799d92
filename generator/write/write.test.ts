import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratch, writeFiles } from '../../test/support/cli.ts';
import { contentsOf } from '../../test/support/folder.ts';
import { configMap, crd, generateIn, project, role, yaml } from '../../test/support/manifests.ts';
import { lockOf, locksIn } from './locks.ts';

const STALE = 'rbac/a/clusterrole-r.yaml';

/** A generated project whose source has since lost its role. */
async function edited() {
  const folder = project({ a: [configMap('c'), role('ClusterRole', 'r'), crd('Thing')] });
  const { output } = await generateIn(folder);
  writeFiles(folder, { 'a/all.yaml': yaml(configMap('c', { now: 'changed' }), crd('Thing')) });
  const read = (file) => readFileSync(join(output, file), 'utf8');
  return { folder, output, read };
}

describe("the payload's folder", () => {
  it('loses stale files and empty folders, and keeps every other file untouched', async () => {
    const { folder, output, read } = await edited();
    const mine = { 'README.md': 'mine', 'crds/mine.yaml': read('crds/things.example.com.yaml') };
    writeFiles(output, mine);
    const inode = () => statSync(join(output, 'crds/things.example.com.yaml')).ino;
    const before = inode();
    expect((await generateIn(folder)).changes.removed).toEqual([STALE]);
    expect(readdirSync(output).toSorted()).toEqual([
      'README.md',
      'crds',
      'index.json',
      'kustomization.yaml',
      'operators',
    ]);
    expect([Object.keys(mine).map(read), inode()]).toEqual([Object.values(mine), before]);
  });

  it.each(['kustomization.yaml', 'index.json'])("is refused if someone else's %s is in the way", async (file) => {
    const folder = project({ a: [configMap('c')] }, { files: { [`bindata/${file}`]: '{"mine": true}' } });
    await expect(generateIn(folder)).rejects.toThrow(`files that bindata did not write: ${file}`);
    expect(readdirSync(join(folder, 'bindata'))).toEqual([file]);
  });

  it('is refused if it would mix with a source', async () => {
    const folder = project(
      { a: { source: { path: 'operators/a' } } },
      { files: { 'operators/a/c.yaml': yaml(configMap('c')) } },
    );
    await expect(generateIn(folder, { output: folder })).rejects.toThrow('would be written into this source');
  });

  it('is refused if it is a file', async () => {
    await expect(generateIn(project({ a: [configMap('c')] }, { files: { bindata: '' } }))).rejects.toThrow(
      'cannot hold the payload',
    );
  });

  it('is never written or cleaned through a link', async () => {
    const { folder, output } = await edited();
    const outside = join(scratch(), 'rbac');
    renameSync(join(output, 'rbac'), outside);
    symlinkSync(outside, join(output, 'rbac'));
    await expect(generateIn(folder)).rejects.toThrow('a link or file stands where the payload has a folder');
    expect(Object.keys(contentsOf(outside))).toEqual(['a/clusterrole-r.yaml']);
  });

  it('loses no file outside it that its index names', async () => {
    const { folder, output, read } = await edited();
    writeFiles(output, { 'index.json': read('index.json').replace(STALE, 'rbac/../../bindata.yaml') });
    await generateIn(folder);
    expect(existsSync(join(folder, 'bindata.yaml'))).toBe(true);
  });

  it('is left alone if a later release wrote it', async () => {
    const { folder, output, read } = await edited();
    writeFiles(output, { 'index.json': read('index.json').replace('"formatVersion": 1', '"formatVersion": 99') });
    await expect(generateIn(folder)).rejects.toThrow('Upgrade bindata');
  });

  it('is up to date when git has checked it out with CRLF', async () => {
    const folder = project({ a: [configMap('c')] });
    const { output } = await generateIn(folder);
    const files = Object.keys(contentsOf(output)).map((file) => [
      file,
      readFileSync(join(output, file), 'utf8').replaceAll('\n', '\r\n'),
    ]);
    writeFiles(output, Object.fromEntries(files));
    expect((await generateIn(folder, { check: true })).upToDate).toBe(true);
  });

  it('is written again when its index was deleted', async () => {
    const { folder, output } = await edited();
    rmSync(join(output, 'index.json'));
    expect((await generateIn(folder)).get('ConfigMap').data).toEqual({ now: 'changed' });
  });
});

describe('a merge conflict in the index', () => {
  const conflict = (text, line, theirs) =>
    text.replace(line, `<<<<<<< HEAD\n$&||||||| base\nold\n=======\n${theirs}\n>>>>>>> other\n`);

  it('is repaired, and the stale files still go', async () => {
    const { folder, output, read } = await edited();
    writeFiles(output, { 'index.json': conflict(read('index.json'), /^ {2}"digest".*\n/m, '  "digest": "0",') });
    expect(await generateIn(folder)).toMatchObject({ changes: { removed: [STALE] }, warnings: [] });
  });

  it('keeps the pin of whichever side matches the config', async () => {
    const { read } = await edited();
    const locks = locksIn(conflict(read('index.json'), /^ +"path": "a"\n/m, '"path": "b"'));
    expect(['a', 'b'].map((path) => lockOf({ name: 'a', source: { path } }, locks).source.spec)).toEqual([
      { path: 'a' },
      { path: 'b' },
    ]);
    expect(locksIn('{"formatVersion": 1')).toBeUndefined();
  });
});
