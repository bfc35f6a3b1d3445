package dev.singleinstance.internal.scheduling;

import dev.singleinstance.internal.job.run.Firing;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;

/**
 * Carries a firing from the scheduler to the aspect. The scheduler's task puts it in a thread-local. This interceptor,
 * the first on the proxy, moves it from there to an attribute of the invocation. There it survives {@code @Async} and
 * retries, and no nested call can mistake it for its own.
 */
public final class FiringCarrier implements MethodInterceptor {

    private record Pending(Object proxy, Method method, Firing firing) {}

    private static final FiringCarrier INSTANCE = new FiringCarrier();
    private static final String ATTRIBUTE = FiringCarrier.class.getName();
    private static final ThreadLocal<@Nullable Pending> pending = new ThreadLocal<>();

    private FiringCarrier() {}

    /** The firing behind an invocation. Without one, it is a direct call. */
    public static Firing firingOf(MethodInvocation invocation) {
        ProxyMethodInvocation proxied = (ProxyMethodInvocation) invocation;
        // A bean without scheduled methods does not have this interceptor on its proxy.
        attach(proxied);
        if (proxied.getUserAttribute(ATTRIBUTE) instanceof Firing firing) {
            return firing;
        }
        // Kept for the next attempt of a retry, which must know that this one failed.
        Firing direct = Firing.direct();
        proxied.setUserAttribute(ATTRIBUTE, direct);
        return direct;
    }

    /** Makes an invocation that has yet to reach the aspect count as the firing. */
    public static void attach(MethodInvocation invocation, Firing firing) {
        ((ProxyMethodInvocation) invocation).setUserAttribute(ATTRIBUTE, firing);
    }

    public static void addTo(Advised proxy) {
        if (proxy.indexOf(INSTANCE) < 0) {
            proxy.addAdvice(0, INSTANCE);
        }
    }

    /** Makes the call, which must be of that method on that proxy, count as the firing. */
    public static void carry(Object proxy, Method method, Firing firing, Runnable call) {
        pending.set(new Pending(proxy, method, firing));
        try {
            call.run();
        } finally {
            pending.remove();
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        attach((ProxyMethodInvocation) invocation);
        return invocation.proceed();
    }

    @SuppressWarnings("ReferenceEquality")
    private static void attach(ProxyMethodInvocation proxied) {
        Pending call = pending.get();
        if (call != null
                && proxied.getProxy() == call.proxy()
                && proxied.getMethod().getName().equals(call.method().getName())) {
            pending.remove();
            proxied.setUserAttribute(ATTRIBUTE, call.firing());
        }
    }
}
