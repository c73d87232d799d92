import { expect, it } from 'vitest';
import { sample, type Edits } from '../../test/support/built-in-kinds.ts';
import { reportOf } from '../../test/support/report.ts';

const [RECREATED, STALLS] = ['must be deleted and created again', 'will stall the update'];

it.each<[string, Edits, string, string]>([
  ['Service', { 'spec.clusterIP': 'None' }, 'spec.clusterIP cannot be changed in place.', RECREATED],
  [
    'Service',
    { 'spec.clusterIP': '127.77.0.9' },
    'spec.clusterIP cannot be changed in place, if the cluster has given it another value.',
    RECREATED,
  ],
  [
    'PersistentVolumeClaim',
    { 'spec.volumeMode': 'Block' },
    'spec.volumeMode cannot be changed in place. The update stalls, and the object is kept because it holds data.',
    STALLS,
  ],
])('says what becomes of a %s with %j', (kind, edits, reason, outcome) => {
  const { recreated, cautions } = reportOf([sample(kind, 'a')], [sample(kind, 'a', edits)]);
  expect(recreated).toEqual([{ object: `${kind} a`, reason, stalls: outcome === STALLS || undefined }]);
  expect(cautions).toEqual([`1 object ${outcome}: ${kind} a.`]);
});
