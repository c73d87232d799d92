import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parseYaml } from '../../core/yaml/yaml.ts';
import { run } from '../support/cli.ts';
import { ROOT } from '../support/shared.ts';
import { exampleRepository, readYaml } from './repository.ts';

const index = JSON.parse(readFileSync(join(ROOT, 'bindata/index.json'), 'utf8'));

/** What Flux would apply for one of the example Kustomizations. */
async function build(example: string, path?: string): Promise<any[]> {
  const file = join(ROOT, 'gitops/flux', example);
  const { metadata, spec } = readYaml(file);
  const args = ['kustomization', metadata.name, '--path', path ?? spec.path, '--kustomization-file', file, '--dry-run'];
  // Flux rewrites kustomization.yaml while it builds, so it gets a copy.
  const { folder: cwd } = await exampleRepository();
  const { code, stdout, stderr } = await run('flux', ['build', ...args], { cwd });
  expect(code, stderr).toBe(0);
  return parseYaml(stdout, example).map(({ value }) => value);
}

const installationIn = (objects: any[]) => objects.find(({ kind }) => kind === 'Installation');

it('builds the payload, with every CRD safe from pruning and substitution', async () => {
  const objects = await build('direct.yaml');
  expect(objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`).toSorted()).toEqual(
    index.objects.map(({ kind, name }: any) => `${kind} ${name}`).toSorted(),
  );
  expect(objects.find(({ kind }) => kind === 'CustomResourceDefinition').metadata.annotations).toMatchObject({
    'kustomize.toolkit.fluxcd.io/prune': 'disabled',
    'kustomize.toolkit.fluxcd.io/substitute': 'disabled',
  });
});

it('builds install/', async () => {
  expect(installationIn(await build('controller.yaml', 'bindata/install')).spec.payloadDigest).toBe(index.digest);
});

it("builds the site overlay, which adds settings and keeps the Installation's name and digest", async () => {
  expect(installationIn(await build('controller.yaml'))).toMatchObject({
    metadata: { name: index.name },
    spec: { payloadDigest: index.digest, imageMirrors: [{ mirror: 'mirror.example.com' }] },
  });
});
