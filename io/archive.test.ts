import { execFileSync } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scratch } from '../test/support/cli.ts';
import { filesIn, tarOf, type TarEntries } from '../test/support/sources.ts';
import { addLayer, decompress } from './archive.ts';
import { FetchFailure } from './failure.ts';
import { FileTree } from './file-tree.ts';
import { MIB } from './limits.ts';

const zstd = (input: Buffer) => execFileSync('zstd', [`--stream-size=${input.length}`], { input });
const symlink = (linkname: string) => ({ type: 'symlink', linkname }) as const;
const hardLink = (linkname: string) => ({ type: 'link', linkname }) as const;

async function unpack(...layers: (TarEntries | Buffer)[]) {
  const tree = new FileTree();
  for (const layer of layers)
    await addLayer(tree, decompress(Buffer.isBuffer(layer) ? layer : await tarOf(layer), MIB));
  const around = scratch();
  const folder = join(around, 'one/two/tree');
  tree.writeTo(folder);
  return { around, folder, files: filesIn(folder) };
}

test.each(['gnu', 'posix', 'ustar', 'v7'])('reads what tar writes in the %s format', async (format) => {
  const files = { [['gnu', 'posix'].includes(format) ? `${'long'.repeat(40)}/é.yaml` : 'a/b.yaml']: 'text', empty: '' };
  expect((await unpack(execFileSync('tar', ['-c', `--format=${format}`, '-C', scratch(files), '.']))).files).toEqual(
    files,
  );
});

test('reads an empty layer and one without an end marker, but not one that is cut off', async () => {
  const tar = await tarOf({ a: 'x'.repeat(600) });
  expect(Object.keys((await unpack(Buffer.alloc(1024), tar.subarray(0, 1536))).files)).toEqual(['a']);
  await expect(unpack(tar.subarray(0, 700))).rejects.toThrow('damaged');
  await expect(unpack(tar.subarray(0, 1024))).rejects.toThrow('damaged');
});

test('reads zstd of many frames, with skippable ones between them', async () => {
  const skippable = Buffer.from([0x50, 0x2a, 0x4d, 0x18, 2, 0, 0, 0, 1, 2]);
  const frames = Array.from({ length: 20_000 }).fill(Buffer.concat([zstd(Buffer.from('ab')), skippable])) as Buffer[];
  expect(decompress(Buffer.concat(frames)).toString()).toBe('ab'.repeat(20_000));
});

test('a later layer replaces a file by a folder and the reverse', async () => {
  const layers: TarEntries[] = [
    [
      ['a', '1'],
      ['b/c', '1'],
    ],
    [
      ['a/', { type: 'directory' }],
      ['a/d', '2'],
      ['b', '2'],
    ],
  ];
  expect((await unpack(...layers)).files).toEqual({ 'a/d': '2', b: '2' });
});

describe('staying inside', () => {
  test.each<TarEntries>([
    [['../x', '']],
    [['a/../../x', '']],
    [['/../x', '']],
    [['x', hardLink('../y')]],
    [['../.wh.x', '']],
  ])('refuses %j', (...entries) => expect(unpack(entries)).rejects.toThrow('points outside its folder'));

  test('links resolve as in a container', async () => {
    const { folder, files } = await unpack([
      ['/data/a', 'one'],
      ['absolute', symlink('/data')],
      ['climbing', symlink('../../../data')],
      ['climbing/b', 'two'],
      ['copy', hardLink('data/a')],
      ['device', { type: 'character-device' }],
    ]);
    expect(files).toEqual({ 'data/a': 'one', 'data/b': 'two', copy: 'one' });
    expect(readFileSync(join(folder, 'absolute/b'), 'utf8')).toBe('two');
  });

  test('a link to a real folder neither writes nor reads there', async () => {
    const real = scratch({ secret: 'secret' });
    const { folder } = await unpack(
      [
        ['link', symlink(real)],
        ['link/planted', 'x'],
      ],
      [['link/.wh.secret', '']],
    );
    expect(filesIn(real)).toEqual({ secret: 'secret' });
    expect(existsSync(join(folder, 'link/secret'))).toBe(false);
  });
});

describe('limits', () => {
  test.each([gzipSync, zstd])('decompression stops at the limit', (compress) => {
    expect(() => decompress(compress(Buffer.alloc(4 * MIB)), MIB)).toThrow('unpacks to more than');
  });

  test('zstd that asks for a huge window for each of many tiny blocks is refused', () => {
    const frame = Buffer.concat([
      Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 20 << 3]),
      Buffer.alloc(3 * 9999),
      Buffer.from([1, 0, 0]),
    ]);
    expect(() => decompress(frame)).toThrow('unpacks to more than');
  });

  test('hard links and implied folders count', () => {
    const [links, folders] = [new FileTree(), new FileTree()];
    links.addFile('big', Buffer.alloc(MIB));
    expect(() => Array.from({ length: 600 }, (_, i) => links.addHardLink(`${i}`, 'big'))).toThrow('more than 512 MiB');
    expect(() => Array.from({ length: 3000 }, (_, i) => folders.addFolder(`${i}${'/d'.repeat(99)}`))).toThrow(
      '200,000',
    );
  });
});

describe('any input', () => {
  const refusedOr = <T>(attempt: Promise<T>) =>
    attempt.catch((error) => (error instanceof FetchFailure ? undefined : Promise.reject(error)));

  test('whatever the entries, nothing is written or linked outside', async () => {
    const step = fc.constantFrom('a', 'a', 'b', 'b', 'c', '..', '.', '', '.wh.a', '.wh...', '.wh..wh..opq');
    const path = fc.array(step, { minLength: 1, maxLength: 3 }).map((steps) => steps.join('/') || 'a');
    const content = fc.oneof(fc.constant('x'), path.map(symlink), path.map(symlink), path.map(hardLink));
    const layers = fc.array(fc.array(fc.tuple(path, content), { maxLength: 4 }), { maxLength: 3 });
    const staysInside = (tree: string, folder: string) => {
      for (const file of readdirSync(folder).map((name) => join(folder, name))) {
        if (lstatSync(file).isDirectory()) staysInside(tree, file);
        const target = lstatSync(file).isSymbolicLink() ? resolve(folder, readlinkSync(file)) : file;
        expect(`${target}/`.startsWith(`${tree}/`), file).toBe(true);
      }
    };
    const property = fc.asyncProperty(layers, async (given) => {
      const result = await refusedOr(unpack(...given));
      if (!result) return;
      staysInside(result.folder, result.folder);
      expect(['', 'one', 'one/two'].flatMap((up) => readdirSync(join(result.around, up)))).toEqual([
        'one',
        'two',
        'tree',
      ]);
    });
    await fc.assert(property, { numRuns: 400, seed: 1 });
  });

  test('damaged bytes are read or refused, and never crash', async () => {
    const tar = await tarOf([
      [`${'long/'.repeat(60)}a`, 'some text '.repeat(99)],
      ['link', symlink('long')],
      ['b', 'x'],
    ]);
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 });
    const samples = fc.constantFrom(tar, gzipSync(tar), zstd(tar));
    const property = fc.asyncProperty(samples, edits, fc.option(fc.nat()), async (sample, changes, length) => {
      const bytes = Buffer.from(sample.subarray(0, length === null ? undefined : length % sample.length));
      for (const [at, value] of changes) bytes[at % bytes.length] = value;
      const read = async () => addLayer(new FileTree(), decompress(bytes, MIB));
      expect(await refusedOr(read())).toBeUndefined();
    });
    await fc.assert(property, { numRuns: 1500, seed: 1 });
  });
});
