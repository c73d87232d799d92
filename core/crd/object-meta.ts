import type { JsonObject } from '../json/json.ts';
import { Structural } from './structural.ts';

const TEXT = { type: 'string' };
const TIME = { type: 'string', format: 'date-time' };
const texts = (...names: string[]): JsonObject => Object.fromEntries(names.map((name) => [name, TEXT]));
const listOf = (properties: JsonObject): JsonObject => ({ type: 'array', items: { type: 'object', properties } });

/** The server reads the metadata of an embedded resource into Go's ObjectMeta, and keeps only what fits there. */
export const OBJECT_META = new Structural({
  type: 'object',
  properties: {
    ...texts('name', 'generateName', 'namespace', 'selfLink', 'uid', 'resourceVersion'),
    generation: { type: 'integer' },
    creationTimestamp: TIME,
    deletionTimestamp: TIME,
    deletionGracePeriodSeconds: { type: 'integer' },
    labels: { type: 'object', additionalProperties: TEXT },
    annotations: { type: 'object', additionalProperties: TEXT },
    finalizers: { type: 'array', items: TEXT },
    ownerReferences: listOf({
      ...texts('apiVersion', 'kind', 'name', 'uid'),
      controller: { type: 'boolean' },
      blockOwnerDeletion: { type: 'boolean' },
    }),
    managedFields: listOf({
      ...texts('manager', 'operation', 'apiVersion', 'fieldsType', 'subresource'),
      time: TIME,
      fieldsV1: { 'x-kubernetes-preserve-unknown-fields': true },
    }),
  },
});

const TYPE_META = new Structural(TEXT);

/** What an embedded resource can hold in `apiVersion`, `kind` or `metadata`, whatever its schema says. */
export const implicitSchemaOf = (name: string): Structural => (name === 'metadata' ? OBJECT_META : TYPE_META);
