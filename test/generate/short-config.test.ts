import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { bindata, scratch } from '../support/cli.ts';
import { readObjects } from '../support/manifests.ts';
import { hasShared, SHARED, SOAK_ONLY } from '../support/shared.ts';

const FOR_ALL = `env: {LEASE_DURATION: 137, RENEW_DEADLINE: 107, RETRY_PERIOD: 26}
patchType: strategic
patches:
  - target: {kind: Deployment}
    patch:
      spec:
        template:
          spec:
            tolerations:
              - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 120}
            containers:
              - name: manager
                resources: {limits: {cpu: 700m, memory: 700Mi}}
`;

it.skipIf(!hasShared)('gives 21 real operators their settings in under 100 lines', SOAK_ONLY, async () => {
  const own = '    envFiles: [images.env]\n    env: {RELEASE: "${version}"}\n';
  const config = `${readFileSync(join(SHARED, 'configs/openstack-new.yaml'), 'utf8')}${FOR_ALL}`
    .replaceAll('../corpus', join(SHARED, 'corpus'))
    .replace('    stage: controlplane\n', (line) => line + own);
  expect(config.split('\n').length).toBeLessThan(100);
  const images = Array.from({ length: 90 }, (_item, n) => `export RELATED_IMAGE_S${n}=registry.example.com/s${n}:1\n`);
  const cwd = scratch({ 'bindata.yaml': config, 'images.env': images.join('') });
  const { code, stderr } = await bindata(['generate'], { cwd });
  expect(code, stderr).toBe(0);

  const { objects } = JSON.parse(readFileSync(join(cwd, 'bindata/index.json'), 'utf8'));
  const found = objects
    .filter(({ kind }) => kind === 'Deployment')
    .map(({ file }) => {
      const { tolerations, containers } = readObjects(join(cwd, 'bindata', file))[0].spec.template.spec;
      const { env, resources, image } = containers.find(({ name }) => name === 'manager');
      expect([tolerations.length, resources.limits.cpu, image]).toEqual([1, '700m', expect.any(String)]);
      expect(env).toContainEqual({ name: 'LEASE_DURATION', value: '137' });
      return env.filter(({ name, value }) => /^RELATED_IMAGE_S\d/.test(name) || value === '2.0.0').length;
    });
  expect(found.toSorted((a, b) => a - b)).toEqual([...Array.from({ length: 20 }, () => 0), 91]);
});
