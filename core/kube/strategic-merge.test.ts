import { expect, it } from 'vitest';
import { deployment, widget } from '../../test/support/product.ts';
import { strategicMerge } from './strategic-merge.ts';

const inPod = (spec: object): any => ({ spec: { template: { spec } } });
const db = deployment('db', { container: { args: ['a'], livenessProbe: { periodSeconds: 1 } } });

it('removes a mapping that is marked for deletion, as kustomize does', () => {
  const patch = inPod({ containers: [{ name: 'manager', livenessProbe: { $patch: 'delete' } }] });
  expect(JSON.stringify(strategicMerge(db, patch))).not.toContain('livenessProbe');
});

it('replaces the lists of a custom resource', () => {
  const patch = { spec: { containers: [{ name: 'b' }] } };
  expect(strategicMerge(widget('x', 'a', { containers: [{ name: 'a' }] }), patch)).toMatchObject(patch);
});

it.each([
  [inPod({ containers: [{ image: 'a' }] }), 'an item of Deployment.spec.template.spec.containers has no "name"'],
  [inPod({ tolerations: [{ key: 'a', $patch: 'delete' }] }), 'a list whose items have no key'],
  [inPod({ $patch: 'remove' }), 'neither delete nor replace'],
  [{ $patch: 'delete' }, 'it deletes the object'],
])('refuses %j', (patch, message) => {
  expect(() => strategicMerge(db, patch)).toThrow(message);
});
