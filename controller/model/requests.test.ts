import { expect, it } from 'vitest';
import { managed } from '../../test/support/snapshot.ts';
import { describeSuspension, requestsIn } from './requests.ts';

const at = (day: number) => `2026-01-0${day}T00:00:00Z`;

it.each([
  ['bindata-suspend', 3, `admin since ${at(2)}: incident`],
  ['kubectl-edit', 1, `kubectl-edit since ${at(1)}: incident`],
  ['kubectl-edit', 3, `kubectl-edit since ${at(3)}`],
])('with a note of day 2, and a suspension by %s on day %i', (manager, day, expected) => {
  const notes = { '*': { user: 'admin', since: at(2), reason: 'incident' } };
  const metadata = {
    name: 'shop',
    annotations: { 'bindata.dev/suspensions': JSON.stringify(notes) },
    managedFields: [managed(manager, ['spec.suspend'], { time: at(day) })],
  };
  const { suspensions } = requestsIn(
    { apiVersion: 'bindata.dev/v1alpha1', kind: 'Installation', metadata },
    { suspend: true },
  );
  expect(suspensions.map(describeSuspension)).toEqual([`Everything is suspended by ${expected}`]);
});
