import { expect, test } from 'vitest';
import { lockedSpec, specProblems } from './spec.ts';

const git = 'https://example.com/db.git';

test.each([
  [{}, 'the source is empty'],
  [{ image: 'db', git }, 'git does not go with image'],
  [{ path: 'db', ref: 'main' }, 'ref does not go with path'],
  [{ image: 'me:secret@example.com/db' }, 'image is not an image reference'],
  [{ git, ref: 'main:other' }, '"main:other" is not a git ref'],
  [{ git, commit: 'main' }, '"main" is not a commit'],
  [{ git, path: 'a/../../b' }, 'path "a/../../b" leads out of the source'],
  [{ url: 'file:///db.yaml' }, 'url is not an HTTP or HTTPS URL'],
  [{ url: 'https://example.com/a', sha256: 'abc' }, 'sha256 is not a checksum'],
  [{ chart: 'db', repository: 'stable' }, 'repository is not a URL'],
  [{ chart: 'https://example.com/db.tgz' }, 'chart cannot be this kind of URL'],
  [{ chart: 'oci://example.com/DB' }, 'chart is not an OCI reference'],
  [{ chart: 'db', version: '1.0.0' }, 'version has no effect on a local chart, or beside a tag or digest'],
  [{ image: 'db:v1', goModule: 'example.com/db' }, 'goModule and a tag, digest, ref or commit both choose the version'],
  [{ git, goMod: 'go.mod' }, 'goMod needs goModule'],
])('refuses %j', (source, message) =>
  expect(specProblems(source).map((problem) => problem.message)).toEqual([message]),
);

test('values go with any source, and are no part of its lock', () => {
  const source = { git, path: 'charts/db', values: { password: 'secret' }, kubeVersion: '1.30.0' };
  expect(specProblems(source)).toEqual([]);
  expect(lockedSpec(source)).toEqual({ git, path: 'charts/db' });
});
