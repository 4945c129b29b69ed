#pragma once

namespace weft {

/// A list whose links are inside its elements, so that it never allocates. It does not own them.
template <class T> class IntrusiveList {
public:
  /// The base of an element, which is in at most one list at a time.
  class Link {
    friend IntrusiveList;
    T *previous_ = nullptr;
    T *next_ = nullptr;
  };

  bool empty() const { return !first_; }
  bool contains(const T &element) const { return element.Link::previous_ || first_ == &element; }
  T *first() const { return first_; }
  T *last() const { return last_; }
  static T *after(const T &element) { return element.Link::next_; }

  void append(T &element) {
    element.Link::previous_ = last_;
    (last_ ? last_->Link::next_ : first_) = &element;
    last_ = &element;
  }

  void remove(T &element) {
    Link &link = element;
    (link.previous_ ? link.previous_->Link::next_ : first_) = link.next_;
    (link.next_ ? link.next_->Link::previous_ : last_) = link.previous_;
    link = {};
  }

private:
  T *first_ = nullptr;
  T *last_ = nullptr;
};

} // namespace weft
