import { expect, it } from 'vitest';
import { layoutOf } from '../../core/payload/layout.ts';
import { deployment, readsSecret, role, secret, webhooks, widget } from '../../test/support/product.ts';
import {
  actions,
  failing,
  live,
  planning,
  release,
  ROLLING,
  sourceIn,
  type Planned,
} from '../../test/support/snapshot.ts';
import { planStage } from './stages.ts';

const objects = [role('reader'), deployment('db'), webhooks('hooks')];
const installed = release('1', { db: { stage: 'data', objects, resources: [widget('x', 'main')] } });
const reading = release('1', [secret('login', 'a'), deployment('db', readsSecret('login')), deployment('other')]);
const lacking = (...gone: string[]) => ({
  installed,
  gone,
  records: Object.fromEntries(gone.map((name) => [name, { uid: undefined, applied: undefined }])),
});

it.each<[string, Planned, string[], boolean]>([
  ['the operator first', { payload: installed }, ['create reader', 'create db'], false],
  [
    'no webhook before its server is ready',
    { ...lacking('hooks', 'main'), live: [live(deployment('db'), {}, ROLLING)] },
    [],
    false,
  ],
  ['webhooks second', lacking('hooks', 'main'), ['create hooks'], false],
  ['custom resources third', lacking('main'), ['create main'], false],
  ['nothing once all is ready', { installed }, [], true],
  [
    'everything at once without waits',
    { payload: installed, waitMode: 'no-wait' },
    ['create reader', 'create db', 'create hooks', 'create main'],
    true,
  ],
  [
    'no workload after its role has failed',
    { payload: installed, retries: failing(sourceIn(installed, 'reader')), waitMode: 'no-wait' },
    [],
    false,
  ],
  ['no workload together with a Secret that it reads', { payload: reading }, ['create login', 'create other'], false],
  [
    'both in a forecast',
    { payload: reading, waitMode: 'forecast' },
    ['create login', 'create db', 'create other'],
    true,
  ],
])('writes %s', (_, given, expected, isPassed) => {
  const input = planning(given);
  const stage = planStage(input.target.index.stages[0]!, layoutOf(input.target).entries, true, input);
  expect(actions(stage.objects.flatMap(({ change }) => change ?? []))).toEqual(expected);
  expect(stage.isPassed).toBe(isPassed);
});

it('does not pass a stage that is not open, ready though it is', () => {
  expect(planStage(installed.index.stages[0]!, installed.index.objects, false, planning({ installed })).isPassed).toBe(
    false,
  );
});
