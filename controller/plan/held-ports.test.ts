import { expect, it } from 'vitest';
import { actions, bare, plan, release } from '../../test/support/snapshot.ts';
import { objectsOf } from '../model/plan.ts';

const service = (name: string, nodePort: number, type = 'NodePort') =>
  bare('v1', 'Service', name, { spec: { type, ports: [{ port: 80, nodePort }] } });
const balancer = (name: string, nodePort: number) => service(name, nodePort, 'LoadBalancer');

it.each<[string, object[], object[], string[], string[]]>([
  ['a new name', [service('a', 1)], [service('b', 1)], ['prune a', 'create b'], []],
  ['another port', [service('a', 1)], [service('b', 2)], ['create b'], []],
  ['a port that is handed on', [service('a', 1)], [service('b', 1), service('a', 2)], ['update a'], []],
  [
    'a ring',
    [service('a', 1), service('b', 2), service('c', 3)],
    [service('a', 2), service('b', 3), service('c', 1)],
    ['update a'],
    [],
  ],
  [
    'load balancers that swap',
    [balancer('a', 1), balancer('b', 2)],
    [balancer('a', 2), balancer('b', 1)],
    [],
    ['a', 'b'],
  ],
  ['a port that stays in use', [service('a', 1)], [service('a', 1), service('b', 1)], [], ['b']],
])('makes room for %s', (_, before, after, changes, stalled) => {
  const planned = plan({ installed: release('1', before), payload: release('2', after) });
  const stalling = objectsOf(planned).filter(({ health }) => health.state === 'stalled');
  expect([actions(planned.changes), stalling.map(({ ref }) => ref.name)]).toEqual([changes, stalled]);
});
