import { expect, it } from 'vitest';
import { imagesOf, mainContainerName, podSpecView, referencesOf, secretsUsedBy, withMainEnv } from './pods.ts';

const named = { name: 'it' };
const volume = (source: object) => ({ volumes: [{ name: 'v', ...source }] });
const secretEnv = (secretKeyRef: object) => [{ name: 'c', env: [{ name: 'E', valueFrom: { secretKeyRef } }] }];
const DRIVERS = ['cephfs', 'cinder', 'flexVolume', 'iscsi', 'rbd', 'scaleIO', 'storageos'];

it.each<[any, string, string]>([
  [{ containers: secretEnv(named) }, 'Secret', 'container'],
  [{ initContainers: secretEnv(named) }, 'Secret', 'container'],
  [{ ephemeralContainers: secretEnv(named) }, 'Secret', 'ephemeralContainer'],
  [{ containers: [{ envFrom: [{ secretRef: named }] }] }, 'Secret', 'container'],
  [{ containers: [{ envFrom: [{ configMapRef: named }] }] }, 'ConfigMap', 'container'],
  [{ containers: [{ env: [{ valueFrom: { configMapKeyRef: named } }] }] }, 'ConfigMap', 'container'],
  [volume({ secret: { secretName: 'it' } }), 'Secret', 'container'],
  [volume({ configMap: named }), 'ConfigMap', 'container'],
  [volume({ projected: { sources: [{ secret: named }] } }), 'Secret', 'container'],
  [volume({ projected: { sources: [{ configMap: named }] } }), 'ConfigMap', 'container'],
  [volume({ csi: { nodePublishSecretRef: named } }), 'Secret', 'volumeDriver'],
  [volume({ azureFile: { secretName: 'it' } }), 'Secret', 'volumeDriver'],
  ...DRIVERS.map((driver): [any, string, string] => [
    volume({ [driver]: { secretRef: named } }),
    'Secret',
    'volumeDriver',
  ]),
  [{ imagePullSecrets: [named, { name: '' }] }, 'Secret', 'imagePull'],
])('%j names a %s for the %s', (pod, kind, reader) => {
  expect(referencesOf(podSpecView(pod))).toMatchObject([{ kind: { kind }, name: 'it', reader }]);
  const restarts = kind === 'Secret' && reader === 'container';
  expect(secretsUsedBy(pod)).toEqual(restarts ? [{ name: 'it', optional: false }] : []);
});

it.each([
  [true, true, true],
  [true, false, false],
  [false, true, false],
])('a Secret with optional: %s in env and %s in a volume is optional: %s', (inEnv, inVolume, optional) => {
  const pod: any = {
    containers: secretEnv({ ...named, optional: inEnv }),
    ...volume({ secret: { secretName: 'it', optional: inVolume } }),
  };
  expect(secretsUsedBy(pod)).toEqual([{ name: 'it', optional }]);
});

const deployment = (containers: object[], preferred?: string): any => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'd' },
  spec: {
    template: {
      metadata: { annotations: { 'kubectl.kubernetes.io/default-container': preferred } },
      spec: { containers },
    },
  },
});

it.each([
  [['a', 'manager', 'b'], 'b', 'b'],
  [['a', 'manager'], 'gone', 'manager'],
  [['a', 'b'], undefined, 'a'],
  [[], undefined, undefined],
])('of the containers %j with the default %s, the main one is %s', (names, preferred, expected) => {
  const containers = names.map((name) => ({ name }));
  expect(mainContainerName(deployment(containers, preferred))).toBe(expected);
});

it('sets variables in the main container alone, and keeps fields that the view does not know', () => {
  const withEnv = (...env: object[]) => deployment([{ name: 'proxy' }, { name: 'manager', future: 1, env }]);
  const [kept, set] = [
    { name: 'A', valueFrom: { fieldRef: {} } },
    { name: 'B', value: 'new' },
  ];
  expect(withMainEnv(withEnv({ name: 'B', value: 'old' }, kept), [set])).toEqual(withEnv(set, kept));
});

it('finds the images of containers and of RELATED_IMAGE_ variables', () => {
  const env = [{ name: 'RELATED_IMAGE_DB', value: 'db:1' }, { name: 'OTHER', value: 'x' }, { name: 'RELATED_IMAGE_X' }];
  expect(imagesOf(deployment([{ image: 'main:1', env }, { image: 'db:1' }, {}]))).toEqual(['db:1', 'main:1']);
});
