import { expect, it } from 'vitest';
import { configMap, deployment, role, threeStages, webhooks, widgetCrd } from '../../test/support/product.ts';
import { actions, bare, live, planning, release, ROLLING, type Planned } from '../../test/support/snapshot.ts';
import type { Hold } from '../model/plan.ts';
import { planObjects } from './objects.ts';

const [v1, v2] = [release('1', threeStages('1')), release('2', threeStages('2'))];
const web = (...objects: object[]) => release('1', threeStages('1', { web: { stage: 'edge', objects } }));
const db = (tag: string, ...rest: object[]) =>
  release(tag, threeStages('1', { db: { stage: 'data', objects: [deployment('db', { tag }), ...rest] } }));
const founded = web(widgetCrd('x'), bare('v1', 'Namespace', 'ns'));
const FOUNDATION = ['create ns', 'create widgets.x.example.com'];
const frozen: Hold = { cause: 'fault', reason: 'Conflict', message: '' };
const forecast = { waitMode: 'forecast' } as const;

it.each<[string, Planned, string[], Hold?]>([
  ['only the first stage', { installed: v1, payload: v2 }, ['update db']],
  ['the first stage that differs', { installed: v1, payload: web(deployment('web', { tag: '2' })) }, ['update web']],
  ['Namespaces and new CRDs before any stage', { payload: founded }, FOUNDATION],
  ['nothing of an install that may not begin', { payload: founded }, [], frozen],
  [
    'a changed CRD only with its stage',
    { installed: web(widgetCrd('x')), payload: web(widgetCrd('x', {})), ...forecast },
    [],
    { ...frozen, openStages: 2 },
  ],
  ['every stage in a forecast', { installed: v1, payload: v2, ...forecast }, ['update db', 'update api', 'update web']],
  [
    'no stage past a gate',
    { installed: v1, payload: v2, ...forecast },
    ['update db', 'update api'],
    { ...frozen, openStages: 2 },
  ],
  [
    'repairs in a stage whose turn has not come',
    { installed: v1, payload: v2, gone: ['web'] },
    ['update db', 'repair web'],
  ],
  [
    'kind by kind without waits',
    { payload: db('1', webhooks('hooks')), waitMode: 'no-wait' },
    ['create db', 'create api', 'create web', 'create hooks'],
  ],
  ['no pruning before the rest is ready', { installed: db('1', configMap('old')), payload: db('2') }, ['update db']],
  [
    'no pruning without waits',
    { installed: db('1', configMap('old')), payload: db('2'), waitMode: 'no-wait' },
    ['update db'],
  ],
  ['pruning last', { installed: db('1', configMap('old')), payload: db('2'), ...forecast }, ['update db', 'prune old']],
  [
    'the pruning of a webhook before its server',
    { installed: db('1', webhooks('hooks')), payload: db('2') },
    ['prune hooks', 'update db'],
  ],
  [
    'the removal of a disabled operator',
    { installed: v1, spec: { operators: { api: { enabled: false } } } },
    ['prune api'],
  ],
])('plans %s', (...[, given, expected, hold]) => {
  expect(actions(planObjects(hold, planning(given)).changes)).toEqual(expected);
});

it.each<[string, Planned, boolean]>([
  ['all is ready', { installed: v1 }, true],
  ['a workload is not ready', { installed: v1, live: [live(deployment('web'), {}, ROLLING)] }, false],
  ['an object is yet to be pruned', { installed: v1, payload: web() }, false],
])('when %s, tells whether it is finished', (_, given, isFinished) => {
  expect(planObjects(undefined, planning(given)).isFinished).toBe(isFinished);
});

it('neither repairs nor forgets preinstalled RBAC that is not its to write', () => {
  const installed = release('1', [role('reader')], { reader: { preinstalled: true } });
  expect(planObjects(undefined, planning({ installed, gone: ['reader'], writesPreinstalled: false }))).toMatchObject({
    changes: [],
    records: [{ name: 'reader' }],
  });
});
