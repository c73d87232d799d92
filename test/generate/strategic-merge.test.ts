import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { strategicMerge } from '../../core/kube/strategic-merge.ts';
import { run, scratch } from '../support/cli.ts';
import { deployment } from '../support/product.ts';

const ROUNDS = process.env['BINDATA_SOAK'] ? 60 : 8;

const name = fc.constantFrom('a', 'b', 'c', 'd', 'e');
const some = (fields: Record<string, fc.Arbitrary<any>>, requiredKeys: string[] = []) =>
  fc.record(fields, { requiredKeys, noNullPrototype: true });

/** With `isPatch` there are nulls and directives too. */
function workloads(isPatch: boolean) {
  const keyed = (key: string, value: fc.Arbitrary<any>, rest: Record<string, fc.Arbitrary<any>>) => {
    const item = some({ [key]: value, ...rest }, [key]);
    return fc.uniqueArray(item, { selector: (one) => one[key], minLength: 1, maxLength: 4 });
  };
  const container = {
    image: isPatch ? fc.option(name) : name,
    args: fc.array(name, { minLength: 1, maxLength: 2 }),
    env: keyed('name', name, { value: name }),
    ports: keyed('containerPort', fc.integer({ min: 1, max: 4 }), { name }),
    volumeMounts: keyed('mountPath', name, { name }),
  };
  const volumes = keyed('name', name, { emptyDir: some({ medium: name }, ['medium']) });
  const pod = some(
    {
      containers: keyed('name', name, container),
      volumes: isPatch
        ? fc.oneof(
            volumes,
            volumes.map((all) => [...all, { $patch: 'replace' }]),
          )
        : volumes,
      imagePullSecrets: isPatch ? name.map((one) => [{ name: one, $patch: 'delete' }]) : keyed('name', name, {}),
      tolerations: keyed('key', name, { value: name }),
    },
    isPatch ? [] : ['containers', 'volumes', 'imagePullSecrets'],
  );
  return fc.tuple(pod, fc.uniqueArray(name, { minLength: 1, maxLength: 3 }));
}

it('patches generated workloads as kubectl does', async () => {
  const patches = fc.sample(workloads(true), { seed: 1, numRuns: ROUNDS });
  for (const [round, [spec, finalizers]] of patches.entries()) {
    const patch = { metadata: { finalizers }, spec: { template: { spec } } };
    const objects = fc.sample(workloads(false), { seed: round, numRuns: 25 }).map(([pod, own]) => ({
      ...deployment('db', { pod }),
      metadata: { name: 'db', finalizers: own },
    }));
    const file = join(scratch({ all: objects.map((object) => JSON.stringify(object)).join('\n') }), 'all');
    const { stdout, stderr } = await run('kubectl', [
      'patch',
      '--local',
      '-f',
      file,
      '-p',
      JSON.stringify(patch),
      '-o',
      'json',
    ]);
    expect(stderr).toBe('');
    // kubectl leaves a null in a new item, where the server drops it.
    const expected = JSON.parse(`[${stdout.replaceAll('\n}\n{', '},{')}]`, (_key, value) => value ?? undefined);
    expect(objects.map((object) => strategicMerge(object, patch))).toEqual(expected);
  }
});
