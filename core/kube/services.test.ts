import { expect, it } from 'vitest';
import { serviceView } from './services.ts';

it.each([
  [{}, []],
  [{ spec: { ports: 'none' } }, []],
  [{ spec: { ports: [{ name: 'https', port: 443 }, null] } }, [['https', 443]]],
  [{ spec: { ports: [{ port: '443' }] } }, [[undefined, '443']]],
])('reads the ports of %j as they were written', (service, expected) => {
  expect(serviceView(service).spec.ports.map(({ name, port }) => [name, port])).toEqual(expected);
});
