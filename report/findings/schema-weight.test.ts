import { expect, test } from 'vitest';
import { crd, heavy, object, text } from '../../test/support/report.ts';
import { explain } from './schema-weight.ts';

const paths = (parts) => parts.map(({ path }) => path);
const pod = (description) => object({ volumes: heavy(3000, 'v'), containers: heavy(2000, 'c') }, { description });

test('the heaviest paths lead down to where the weight is', () => {
  const sites = { type: 'array', items: object({ name: text(), pod: pod('A Pod') }) };
  const { heaviest } = explain(crd({ size: text(), sites, script: heavy(1500) }), undefined);
  expect(paths(heaviest)).toEqual(['v1.spec.sites[].pod', 'v1.spec.script']);
  expect(heaviest[0].bytes).toBe(JSON.stringify(pod('A Pod')).length);
});

test('growth names a new field whole, and the part of an old one that grew', () => {
  const before = crd({ api: object({ a: heavy(2000), b: heavy(2000) }), gone: heavy(500) });
  const after = crd({ api: object({ a: heavy(2000), b: heavy(2700) }), worker: pod('New') });
  expect(explain(after, before).grown).toEqual([
    { path: 'v1.spec.worker', bytes: JSON.stringify(pod('New')).length },
    { path: 'v1.spec.api.b', bytes: 700 },
  ]);
});

test('an embedded type is one repeat, however each place describes it', () => {
  const { repeats } = explain(
    crd({ api: pod('API'), worker: pod('Worker'), jobs: object({ cron: pod('Job') }) }),
    undefined,
  );
  expect(repeats).toEqual([
    { paths: ['v1.spec.api', 'v1.spec.worker', 'v1.spec.jobs.cron'], bytes: JSON.stringify(pod('API')).length },
  ]);
});

test('the saving from descriptions leaves out a field of that name', () => {
  const { descriptionBytes } = explain(crd({ description: text({ description: 'Words' }) }), undefined);
  expect(descriptionBytes).toBe(',"description":"Words"'.length);
});
