import { expect, it } from 'vitest';
import { blobOf, contentOf } from '../../oci/content.ts';
import { tarOf } from '../../test/support/sources.ts';
import { findNode } from './node.ts';

const program = (name: string) => [name, { type: 'file', mode: 0o755 }];
const link = (name: string) => [name, { type: 'symlink', linkname: 'node-22' }];

it.each<[string, any[][]]>([
  ['/opt/runtime/node', [[program('./opt/runtime/node'), ['usr/share/doc/node', 'a text']]]],
  ['/usr/bin/node', [[program('usr/bin/node-22'), link('usr/bin/node'), link('opt/node')]]],
  ['/opt/bin/node', [[program('opt/bin/node')], [program('etc/init.d/node'), program('a/node_modules/b/bin/node')]]],
  ['/new/node', [[program('old/bin/node')], [['.wh.old', ''], program('new/node')]]],
  ['/a/node', [[program('a/bin/node')], [['a/.wh..wh..opq', ''], program('a/node')]]],
])('finds %s', async (expected, layers) => {
  const blobs = await Promise.all(layers.map(async (entries) => blobOf(contentOf(await tarOf(entries), ''))));
  expect(await findNode({}, blobs)).toBe(expected);
});
