import { expect } from 'vitest';
import { mapLimited } from '../../core/lists.ts';
import { run } from './cli.ts';
import type { TestCluster } from './cluster.ts';
import { widget } from './product.ts';
import { CRDS } from './site.ts';

/** The Widgets of one product, as its users handle them. They are numbered in the order in which they are listed. */
export function widgetsOf(cluster: TestCluster, product: string) {
  const nameOf = (number: number) => `w${String(number).padStart(5, '0')}`;
  const all = (version: string) => `/apis/${product}.example.com/${version}/namespaces/default/widgets`;
  const path = (number: number, version = 'v1') => `${all(version)}/${nameOf(number)}`;
  const numbers = (count: number) => Array.from({ length: count }, (_, number) => number);
  const etcdctl = async (...args: string[]) => (await run('etcdctl', ['--endpoints', cluster.etcd, ...args])).stdout;
  const crdPath = `${CRDS}/widgets.${product}.example.com`;

  return {
    nameOf,
    path,
    crdPath,
    crd: () => cluster.get(crdPath),
    list: async (version: string): Promise<any[]> => (await cluster.get(all(version))).items,

    async create(count: number, specOf: (number: number) => object = (size) => ({ size })) {
      const create = async (number: number) =>
        (await cluster.request('POST', all('v1'), widget(product, nameOf(number), specOf(number)))).status;
      expect(new Set(await mapLimited(numbers(count), 8, create))).toEqual(new Set([201]));
    },

    /** Edits them in turn through v1 until that is gone, and gives the last colour that each was accepted with. */
    async editThroughV1(count: number) {
      const accepted = new Map<string, string>();
      for (let edit = 0; ; edit++) {
        const [number, colour] = [edit % 2 === 0 ? 0 : (edit * 7919) % count, `edit-${edit}`];
        const { status } = await cluster.request('PATCH', path(number), { spec: { colour } });
        if (status === 404) return accepted;
        if (status === 200) accepted.set(nameOf(number), colour);
      }
    },

    async serverSideApply(name: string, version: string) {
      const headers = { 'content-type': 'application/apply-patch+yaml' };
      const body = widget(product, name, {}, version);
      return (await cluster.request('PATCH', `${all(version)}/${name}?fieldManager=user&dryRun=All`, body, headers))
        .status;
    },

    /** Read from etcd itself. */
    async storedVersions() {
      const values = await etcdctl('get', '--prefix', `/registry/${product}.example.com/`, '--print-value-only');
      return [...new Set(values.match(/(?<=^\{"apiVersion":"[^/]+\/)[^"]+/gm))];
    },

    /** Makes every token for the rest of a list expire, as the API server does every five minutes. */
    async compact() {
      await etcdctl('compact', String(JSON.parse(await etcdctl('put', 'moment', '', '-w', 'json')).header.revision));
      await cluster.restartApiServer();
    },
  };
}
