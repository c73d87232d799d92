import { expect, it } from 'vitest';
import { mirrorSets, mirrorsFor, prefixIn, repositoryIn, tagsFor } from './names.ts';

it('gives no two images one name', () => {
  const images = [
    'a/operator:1',
    'b/operator:1',
    'tool',
    'quay.io/a/operator:1',
    'lab:5000/a:1',
    'lab-5000.io/a:1',
    '[::1]:80/a',
  ];
  const mirrors = mirrorsFor(images, 'm.io/p');
  expect(images.map((image) => repositoryIn(mirrors, image))).toEqual([
    'm.io/p/docker.io/a/operator',
    'm.io/p/docker.io/b/operator',
    'm.io/p/docker.io/library/tool',
    'm.io/p/quay.io/a/operator',
    'm.io/p/lab_5000/a',
    'm.io/p/lab-5000.io/a',
    'm.io/p/1_80/a',
  ]);
});

it('leaves a tag to the image that is pulled by it', () => {
  const [x, y] = ['a', 'b'].map((digit) => `sha256:${digit.repeat(64)}`);
  const images = [`db:1@${x}`, 'db:1', 'db', `db:2@${x}`, `db:2@${y}`, `db@${y}`];
  const tags = tagsFor(images, () => 'db');
  const [ofX, ofY] = [x, y].map((digest) => `${digest!.replace(':', '-')}.bindata`);
  expect(images.map((image) => tags.get(image))).toEqual([ofX, '1', 'latest', '2', ofY, ofY]);
});

it("names a repository in OpenShift's sets as a node does", () => {
  const images = ['docker.io/nginx:1', 'index.docker.io/a/b:1'];
  const [{ spec }]: any = mirrorSets('shop', images, mirrorsFor(images, 'm.io'));
  expect(spec.imageDigestMirrors).toEqual([
    { source: 'docker.io/library/nginx', mirrors: ['m.io/docker.io/nginx'] },
    { source: 'docker.io/a/b', mirrors: ['m.io/docker.io/a/b'] },
  ]);
});

it.each(['mirror', 'mirror/shop', 'https://m.io', 'm.io/Shop', 'm.io/shop:1'])('refuses to copy to %s', (to) => {
  expect(() => prefixIn(to)).toThrow('--to is not a registry');
});
