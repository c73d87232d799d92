import { expect, it } from 'vitest';
import { mapAllImages } from '../../core/kube/image-mentions.ts';
import { configMap, deployment, widget } from '../../test/support/product.ts';
import { mentionedImages } from './mentioned-images.ts';

const arg = (...args: string[]) => deployment('db', { container: { args } });
const variable = (name: string, value: string) => deployment('db', { container: { env: [{ name, value }] } });

function found(object: any, settings = {}) {
  const { images, warnings } = mentionedImages([{ object, origin: {} }], {
    name: 'db',
    extraImages: [],
    notImages: [],
    ...settings,
  });
  return [...images, ...warnings.map(({ message }) => `? ${message.split('one: ')[1]}`)];
}

it.each<[object, string[]]>([
  [arg('--reloader=registry.example.com/reloader:1'), ['registry.example.com/reloader:1']],
  [arg('--helper-image', 'team/helper:stable', 'team/other:stable'), ['team/helper:stable']],
  [
    variable('KAFKA', '4.0.0=quay.io/a/kafka:1-4.0\n4.1.0=quay.io/a/kafka:1-4.1\n'),
    ['quay.io/a/kafka:1-4.0', 'quay.io/a/kafka:1-4.1'],
  ],
  [variable('INIT_IMAGE', 'busybox:1.36'), ['busybox:1.36']],
  [variable('ANY', `a.example.org/b@sha256:${'a'.repeat(64)}`), [`a.example.org/b@sha256:${'a'.repeat(64)}`]],
  [configMap('a', { 'a.json': '{"image":"a/b:c","other":["ghcr.io/a/b:1"]}' }), ['a/b:c', 'ghcr.io/a/b:1']],
  [widget('x', 'a', { sidecars: [{ image: 'a.example.org/b:c' }] }), ['a.example.org/b:c']],
  [widget('x', 'a', { image: { repository: 'quay.io/a/b', tag: '1' } }), ['? quay.io/a/b']],
  [arg('--helper=other.example.org/helper:1'), ['? other.example.org/helper:1']],
  [arg('--helper=10.0.0.1:5000/helper:1'), ['10.0.0.1:5000/helper:1']],
  [variable('IMAGE_OF_BROKER', 'example.org/broker:1'), ['example.org/broker:1']],
  [
    variable('IMAGES', 'v4=example.org/a:4\nv5=team/a:5.0\nv6=team/a:6'),
    ['example.org/a:4', 'team/a:5.0', '? team/a:6'],
  ],
  [widget('x', 'a', { images: { broker: 'example.org/broker:1' } }), ['example.org/broker:1']],
  [variable('IMAGE_PULL_SECRET', 'system/login:token'), []],
  [configMap('a', { a: JSON.stringify({ inner: JSON.stringify({ image: 'a/b:c' }) }) }), ['a/b:c']],
  [deployment('db', { pod: { volumes: [{ name: 'a', image: { reference: 'a/model:1' } }] } }), ['a/model:1']],
  [arg('--plugin=example.org/plugin:v1.2'), ['? example.org/plugin:v1.2']],
  [
    arg(
      '--taint=node-role.kubernetes.io/master:NoSchedule',
      '--taint=registry.example.com/dedicated:NoExecute',
      '--service=kube-system/dns:53',
      '--addr=cache:6379',
      '--listen=127.0.0.1:80',
    ),
    [],
  ],
  [arg('--chart=oci://quay.io/a/b:1.0', '--url=https://quay.io/a/b:1.0', '--file=/etc/quay.io/b:1.0'), []],
  [
    arg(
      '--image=quay.io/a/b:1.0-$(ARCH)',
      '--image=$(HOST)/quay.io/b:1.0',
      '--image=quay.io/a/b:v{{.Version}}',
      '--image=quay.io/a/b:v%s',
    ),
    [],
  ],
  [configMap('a', { a: '# image: quay.io/a/b:1\nimage: ${HOST}/a/b:1.0\nimage: {{ .Host }}/a/b:1.0' }), []],
  [variable('IMAGE_REGISTRY', 'registry.example.com:5000'), []],
])('finds the images of case %#', (object, expected) => {
  expect(found(object)).toEqual(expected);
});

it('lets the config settle both ways', () => {
  const object = arg('--a=example.org/a:v1.2', '--b=quay.io/a/b:1', '--c=other.org/c:v1.2');
  expect(
    found(object, { extraImages: ['example.org/a:v1.2'], notImages: ['quay.io/a/b:1', 'other.org/c:v1.2'] }),
  ).toEqual(['example.org/a:v1.2']);
});

it('rewrites only whole images that are listed and have a tag', () => {
  const object = arg('--a=a/b:1,a/b:10', '--store=redis', '--base=a/c');
  const { spec }: any = mapAllImages(object, ['a/b:1', 'redis', 'a/c'], (image) => `m.io/${image}`);
  expect(spec.template.spec.containers[0]).toMatchObject({
    image: 'm.io/registry.example.com/db:1',
    args: ['--a=m.io/a/b:1,a/b:10', '--store=redis', '--base=a/c'],
  });
});
