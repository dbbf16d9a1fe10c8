// Package production tests skep on clusters like its users': secured, redundant,
// and of every version. The tests are one package so that those that kill
// servers never run beside the others.
package production
