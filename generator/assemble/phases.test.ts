import { expect, it } from 'vitest';
import { configMap, deployment, generated, inNamespace, object, yaml } from '../../test/support/manifests.ts';

const volume = (source) => ({ volumes: [{ name: 'v', ...source }] });
const named = { name: 'manager' };

it.each([
  ['a container', {}, {}, []],
  ['an argument', { args: ['manager'] }, {}, []],
  ['the value of a variable', { env: [{ name: 'MODE', value: 'manager' }] }, {}, []],
  ['a port', { ports: [{ ...named, containerPort: 80 }] }, {}, []],
  ['a volume', {}, { volumes: [{ ...named, emptyDir: {} }] }, []],
  ['an account', {}, { serviceAccountName: 'manager' }, []],
  ['a key of a mapping', {}, { nodeSelector: { manager: 'yes' } }, []],
  [
    'a key of another Secret',
    { env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'x', key: 'manager' } } }] },
    {},
    [],
  ],
  ['a mounted ConfigMap', {}, volume({ configMap: named }), ['ConfigMap']],
  ['a Secret in envFrom', { envFrom: [{ secretRef: named }] }, {}, ['Secret']],
  ['a pull Secret', {}, { imagePullSecrets: [named] }, ['Secret']],
  ["a CSI driver's Secret", {}, volume({ csi: { driver: 'd', nodePublishSecretRef: named } }), ['Secret']],
])(
  'resources with the name of %s come before the operator only if its Pod reads them',
  async (_case, container, pod, early) => {
    const both = [configMap('manager'), object('v1', 'Secret', 'manager')];
    const { index } = await generated(
      { web: { objects: [deployment('web', container, pod)], resources: ['settings.yaml'] } },
      { files: { 'settings.yaml': yaml(...both, ...inNamespace('elsewhere', ...both), configMap('other')) } },
    );
    const settings = index.objects.filter(({ kind }) => kind === 'ConfigMap' || kind === 'Secret');
    expect(settings).toHaveLength(5);
    expect(settings.filter(({ phase }) => phase !== 'resources')).toMatchObject(
      early.map((kind) => ({ kind, name: 'manager', namespace: 'test-system', phase: 'config' })),
    );
  },
);
