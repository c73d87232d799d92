import { join } from 'node:path';
import { expect, it } from 'vitest';
import { guardsDeletion } from '../../../core/install/protection.ts';
import { configMap, generated, readObjects } from '../../../test/support/manifests.ts';

const controller = { image: 'registry.example.com/init' };

async function installOf(config: object) {
  const { output, index } = await generated({ a: [configMap('c')] }, { controller, ...config });
  const manifests = index.files.filter((file) => /^install\/(?!kustomization)/.test(file));
  const objects: any[] = manifests.flatMap((file) => readObjects(join(output, file)));
  return { objects, index };
}

it.each([{}, { namespace: 'default' }])('with %j, Argo CD, Flux and Helm keep just what holds data', async (config) => {
  const kept = (await installOf(config)).objects.filter(({ metadata }) => metadata.annotations);
  expect(kept.map(({ kind }) => kind)).toEqual([
    'CustomResourceDefinition',
    'CustomResourceDefinition',
    'Namespace',
    'Installation',
  ]);
  for (const { kind, metadata } of kept) {
    const before = kind === 'Installation' ? 'SkipDryRunOnMissingResource=true,' : '';
    expect(metadata.annotations).toMatchObject({
      'argocd.argoproj.io/sync-options': `${before}Prune=false,Delete=false`,
      'kustomize.toolkit.fluxcd.io/prune': 'disabled',
      'helm.sh/resource-policy': 'keep',
    });
  }
});

it('guards against deletion only with protect, both in install/ and in the payload', async () => {
  const [unset, off, on] = [
    await installOf({}),
    await installOf({ protect: false }),
    await installOf({ protect: true }),
  ];
  expect(off).toEqual(unset);
  expect(unset.objects.filter(guardsDeletion)).toEqual([]);
  expect(on.objects.filter(guardsDeletion)).toMatchObject([{ metadata: { name: 'test-bindata' } }]);
  expect(on.index.objects.filter(({ name }) => name === 'test-bindata-protect')).toMatchObject([
    { kind: 'ValidatingAdmissionPolicy' },
    { kind: 'ValidatingAdmissionPolicyBinding' },
  ]);
});
