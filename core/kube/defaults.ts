/** Brings two ways to write one value of a built-in kind to the same form, as the API server does before it compares. */
import { entriesOf, equal, isObject, type Json, type JsonObject } from '../json/json.ts';
import { text } from '../json/view.ts';
import { splitImage } from './image.ts';

/** By the name of the field, after that of its parent where the name alone could mean another. */
const DEFAULTS = new Map<string, Json>(
  entriesOf({
    'spec.dnsPolicy': 'ClusterFirst',
    'spec.restartPolicy': 'Always',
    'spec.schedulerName': 'default-scheduler',
    'spec.securityContext': {},
    'spec.terminationGracePeriodSeconds': 30,
    'spec.volumeMode': 'Filesystem',
    'fieldRef.apiVersion': 'v1',
    'httpGet.path': '/',
    'httpGet.scheme': 'HTTP',
    'onPodConditions.status': 'True',
    'ports.protocol': 'TCP',
    'serviceAccountToken.expirationSeconds': 3600,
    'volumeClaimTemplates.apiVersion': 'v1',
    'volumeClaimTemplates.kind': 'PersistentVolumeClaim',
    'volumeClaimTemplates.status': { phase: 'Pending' },
    defaultMode: 0o644,
    divisor: 0,
    failureThreshold: 3,
    hostIPC: false,
    hostNetwork: false,
    hostPID: false,
    initialDelaySeconds: 0,
    periodSeconds: 10,
    readOnly: false,
    stdin: false,
    stdinOnce: false,
    successThreshold: 1,
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    timeoutSeconds: 1,
    tty: false,
  }),
);

/** The keys of these are not the names of fields. */
const MAPS = /^(annotations|(binaryD|d)ata|labels|matchLabels|nodeSelector|options|parameters|volumeAttributes)$/;
const QUANTITY_MAPS = /^(limits|requests|overhead)$/;
const QUANTITIES = /^(divisor|sizeLimit)$/;
/** Any other mapping says something even when it is empty, as `emptyDir` does. */
const ALWAYS_THERE = /^(metadata|resources|status)$/;

const DECIMAL_SUFFIXES = new Map(Object.entries({ n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 }));

/** NaN for what is no quantity. */
export function quantityOf(value: Json | undefined): number {
  if (typeof value !== 'string') return typeof value === 'number' || typeof value === 'bigint' ? Number(value) : NaN;
  const [, digits, suffix = '', binary] = /^(.*[\d.])([numkKMGTPE])(i?)$/.exec(value) ?? [];
  if (digits === undefined) return Number(value);
  if (binary) return Number(digits) * 1024 ** ('KMGTPE'.indexOf(suffix) + 1);
  return Number(`${digits}e${DECIMAL_SUFFIXES.get(suffix)}`);
}

const asQuantity = (value: Json): Json => (Number.isNaN(quantityOf(value)) ? value : quantityOf(value));

export function pullPolicyFor(image: string): string {
  const { tag, digest } = splitImage(image);
  return (tag ?? digest ?? 'latest') === 'latest' ? 'Always' : 'IfNotPresent';
}

function comparableFields(object: JsonObject, parent: string): JsonObject {
  const defaultOf = (key: string): Json | undefined =>
    key === 'imagePullPolicy'
      ? pullPolicyFor(text(object['image']) ?? '')
      : (DEFAULTS.get(`${parent}.${key}`) ?? DEFAULTS.get(key));
  const members = entriesOf(object).map(([key, value]) => [key, comparable(value, key)] as const);
  return Object.fromEntries(members.filter(([key, value]) => value !== undefined && !equal(value, defaultOf(key))));
}

function comparableMapping(object: JsonObject, field: string): JsonObject | undefined {
  const isMap = MAPS.test(field) || QUANTITY_MAPS.test(field);
  const valueOf = (value: Json): Json => (QUANTITY_MAPS.test(field) ? asQuantity(value) : value);
  const result = isMap
    ? Object.fromEntries(entriesOf(object).map(([key, value]) => [key, valueOf(value)]))
    : comparableFields(object, field);
  return Object.keys(result).length === 0 && (isMap || ALWAYS_THERE.test(field)) ? undefined : result;
}

/** The value of a field without the defaults and empty values inside it, and with its quantities as numbers. */
export function comparable(value: Json | undefined, field: string): Json | undefined {
  if (value === undefined || value === null) return undefined;
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => comparable(item, field) ?? item) : undefined;
  if (isObject(value)) return comparableMapping(value, field);
  // A claim with an empty class asks for none, and one without asks for the default.
  if (value === '') return field === 'storageClassName' ? value : undefined;
  return QUANTITIES.test(field) ? asQuantity(value) : value;
}
