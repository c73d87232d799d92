/** The names of k8s.io/apimachinery's validation package. */
const LABEL = '[a-z0-9](?:[-a-z0-9]*[a-z0-9])?';
const DNS_LABEL = new RegExp(`^${LABEL}$`);
const DNS_SUBDOMAIN = new RegExp(`^${LABEL}(?:\\.${LABEL})*$`);

export const isDns1123Label = (text: string): boolean => text.length <= 63 && DNS_LABEL.test(text);
export const isDns1123Subdomain = (text: string): boolean => text.length <= 253 && DNS_SUBDOMAIN.test(text);
export const isDns1035Label = (text: string): boolean => isDns1123Label(text) && /^[a-z]/.test(text);

export const isLabelValue = (text: string): boolean =>
  text.length <= 63 && /^(?:[a-z0-9](?:[-\w.]*[a-z0-9])?)?$/i.test(text);

export function isQualifiedName(text: string): boolean {
  const [name = '', prefix, ...more] = text.split('/').toReversed();
  return more.length === 0 && name !== '' && isLabelValue(name) && (prefix === undefined || isDns1123Subdomain(prefix));
}
